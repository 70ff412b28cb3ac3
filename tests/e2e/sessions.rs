//! `/api/sessions`.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::product::send;

use crate::{product, slow_product};

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

#[tokio::test]
async fn sessions_are_listed_newest_first_paged_renamed_and_pinned() {
    let product = product().await;
    let server = product.start().await;
    for chat in ["a", "b", "c"] {
        server.say(chat, &format!("{chat} 的\n问题")).await;
    }
    let page = server.get("/api/sessions?limit=2").await;
    assert_eq!(column(&page, "title"), ["c 的 问题", "b 的 问题"]);
    assert!(page[0]["id"].as_u64().unwrap() < 1 << 53);
    assert_eq!((&page[0]["channel"], &page[0]["chat_type"]), (&json!("web"), &json!("private")));
    let rest = server.get(&format!("/api/sessions?before={}", page[1]["id"])).await;
    assert_eq!(column(&rest, "external_chat_id"), ["a"]);

    let change = server.request(Method::PATCH, &format!("/api/sessions/{}", rest[0]["id"]));
    assert_eq!(send(change.json(&json!({ "title": "置顶", "pinned": true }))).await.0, 200);
    server.say("a", "继续").await;

    assert_eq!(
        column(&server.get("/api/sessions").await, "title"),
        ["置顶", "c 的 问题", "b 的 问题"]
    );
    assert_eq!(server.history("a").await.len(), 4);
}

#[tokio::test]
async fn messages_come_oldest_first_and_page_backwards() {
    let product = product().await.set("max_history_messages", 3);
    let server = product.start().await;
    server.say("a", "一").await;
    server.say("a", "二").await;
    let path = format!("/api/sessions/{}/messages", server.get("/api/sessions").await[0]["id"]);

    let last = server.get(&path).await;

    assert_eq!(column(&last, "content"), ["答：一", "二", "答：二"]);
    assert_eq!(column(&last, "role"), ["assistant", "user", "assistant"]);
    assert_eq!(
        column(&server.get(&format!("{path}?limit=9&before={}", last[0]["id"])).await, "content"),
        ["一"]
    );
    assert_eq!(server.get("/api/sessions/-7/messages").await, json!([]));
    assert_eq!(send(server.request(Method::GET, "/api/sessions/abc/messages")).await.0, 422);
}

#[tokio::test]
async fn a_session_id_continues_its_conversation_for_its_own_chat_id_only() {
    let product = product().await;
    let server = product.start().await;
    let say = |chat_id, conversation| {
        send(server.post(
            "/api/chat",
            json!({ "chat_id": chat_id, "conversation": conversation, "message": "你好" }),
        ))
    };
    say("a", json!("研究")).await;
    let id = server.get("/api/sessions").await[0]["id"].clone();

    assert_eq!(
        [
            say("a", id.clone()).await.0,
            say("a", json!(id.to_string())).await.0,
            say("b", id).await.0
        ],
        [200, 200, 404]
    );

    assert_eq!(server.history("a").await.len(), 6);
}

#[tokio::test]
async fn a_deleted_session_is_gone_even_with_a_turn_running_in_it() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;
    let secret = || server.message("a", "秘密").header("idempotency-key", "k");
    let earlier =
        secret().send().await.unwrap().headers()["x-turn-id"].to_str().unwrap().to_owned();
    let path = format!("/api/sessions/{}", server.get("/api/sessions").await[0]["id"]);

    let (reply, ()) = tokio::join!(server.say("a", "慢"), async {
        gate.reached().await;
        server.submit("a", "排队").await;
        assert_eq!(send(server.request(Method::DELETE, &path)).await.0, 200);
        gate.open();
    });

    assert_eq!(reply, "这个对话已被删除。");
    assert_eq!(
        [server.get("/api/sessions").await, server.get(&format!("{path}/messages")).await],
        [json!([]), json!([])]
    );
    assert_eq!(send(server.request(Method::GET, &format!("/api/turns/{earlier}"))).await.0, 404);
    assert_eq!(send(server.request(Method::DELETE, &path)).await.0, 404);
    assert_eq!(send(secret()).await.1["reply"], "这个对话已被删除。");
    server.outcome(&server.submit("a", "新的").await).await;
    assert_eq!(server.history("a").await, ["新的", "答：新的"]);
    assert_eq!(product.model.requests().pop().unwrap().messages.len(), 1);
}
