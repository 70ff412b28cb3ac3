//! `/api/sessions`.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::product::send;

use crate::{on_each_store, product, slow_product};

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

#[tokio::test]
async fn a_new_session_is_titled_by_its_first_message_searched_and_exported() {
    let product = product().await;
    let server = product.start().await;
    let open = async |body| send(server.post("/api/sessions?chat_id=a", body)).await;
    let say = async |id: &Value, message| {
        let body = json!({ "chat_id": "a", "conversation": id, "message": message });
        assert_eq!(send(server.post("/api/chat", body)).await.0, 200);
    };
    let (plain, named) = (open(json!({})).await.1, open(json!({ "title": " 银行股 " })).await.1);
    assert_eq!((&plain["title"], &plain["unread"]), (&Value::Null, &json!(false)));
    assert_eq!(plain["updated_at"], plain["created_at"]);
    assert_eq!(open(json!({ "title": "一\n二" })).await.0, 422);

    say(&plain["id"], "茅台如何").await;
    say(&plain["id"], "那 <b>ETF</b> 呢").await;
    say(&named["id"], "招行如何").await;
    server.say("b", "别人的 ETF").await;

    let titles = async |query| {
        let found = server.get(&format!("/api/sessions?{query}")).await;
        column(&found, "title").join("，")
    };
    assert_eq!(titles("chat_id=a").await, "银行股，茅台如何");
    assert_eq!(titles("chat_id=a&q=etf").await, "茅台如何");
    assert_eq!(titles("q=etf").await, "别人的 ETF，茅台如何");
    assert_eq!(titles("q=etf&limit=1").await, "别人的 ETF");
    assert_eq!(titles("q=银行").await, "银行股");
    assert_eq!(titles("chat_id=b&q=茅台").await, "");

    let export = server.request(Method::GET, &format!("/api/sessions/{}/export", plain["id"]));
    let export = export.send().await.unwrap();
    assert_eq!(export.headers()["content-type"], "text/markdown; charset=utf-8");
    let markdown = export.text().await.unwrap();
    let lines = markdown.lines().filter(|line| !line.is_empty() && !line.starts_with("时间"));
    let lines: Vec<_> = lines.map(|line| line.split(" · ").next().unwrap()).collect();
    assert_eq!(
        lines.join("|"),
        "# 茅台如何|## 我|茅台如何|## XClaw|答：茅台如何|## 我|那 <b>ETF</b> 呢|## XClaw|答：那 <b>ETF</b> 呢"
    );
}

#[tokio::test]
async fn a_session_names_its_turn_until_that_has_ended() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;
    let turn = server.submit("a", "慢").await;
    gate.reached().await;
    let path = format!("/api/sessions/{}", server.get("/api/sessions").await[0]["id"]);

    assert_eq!(server.get(&format!("{path}/turn")).await, json!({ "turn_id": turn }));
    let read = server.request(Method::PATCH, &path).json(&json!({ "unread": false }));
    assert_eq!(send(read).await.0, 200);
    gate.open();

    assert_eq!(server.outcome(&turn).await["reply"], "答：慢");
    assert_eq!(server.get(&format!("{path}/turn")).await, json!({ "turn_id": null }));
    assert_eq!(send(server.request(Method::GET, "/api/sessions/7/turn")).await.0, 404);
}

#[tokio::test]
async fn a_scheduled_result_is_unread_until_it_is_marked() {
    for product in on_each_store().await {
        let server = product.start().await;
        server.say("me", "你好").await;
        let session = async || server.get("/api/sessions").await[0].clone();
        let path = format!("/api/sessions/{}", session().await["id"]);
        assert_eq!(session().await["unread"], false);
        let add = ["cron", "add", "交房租", "--at", "2099-01-01 09:00", "--remind-only"];
        assert!(product.run(&[&add[..], &["--chat-id", "me"]].concat()).await.ok);

        for pinned in [true, false] {
            assert!(product.run(&["cron", "run", "1", "--chat-id", "me"]).await.ok);
            let arrived = async {
                while session().await["unread"] == false {
                    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                }
            };
            tokio::time::timeout(std::time::Duration::from_secs(60), arrived).await.unwrap();
            let last = server.get(&format!("{path}/messages?limit=1")).await[0].clone();
            assert_eq!(last["unprompted"], true);
            assert_eq!(session().await["updated_at"], last["created_at"]);

            let change = json!({ "unread": false, "pinned": pinned });
            send(server.request(Method::PATCH, &path).json(&change)).await;
            let read = session().await;
            assert_eq!(json!([read["unread"], read["pinned"]]), json!([false, pinned]));
        }
    }
}
