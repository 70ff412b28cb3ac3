//! Remembering, finding and forgetting.

use futures::future::join_all;
use serde_json::{Value, json};
use xclaw_testkit::product::{Client, send};

use crate::{assert_has, on_each_store};

pub(crate) async fn tool(server: &Client, chat_id: &str, name: &str, args: Value) -> Value {
    let (status, body) =
        send(server.post(&format!("/api/tools/{name}?chat_id={chat_id}"), args)).await;
    assert_eq!(status, 200, "{body}");
    body
}

async fn contents(server: &Client, chat_id: &str, name: &str, args: Value) -> Vec<String> {
    let found = tool(server, chat_id, name, args).await;
    let memories = found["data"]["memories"].as_array().unwrap();
    memories.iter().map(|memory| memory["content"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_corrected_figure_is_the_one_that_the_model_is_given() {
    for product in on_each_store().await {
        let server = product.start().await;
        let first = || server.message("a", "记住：止损价 180").header("idempotency-key", "k");
        assert_eq!(send(first()).await.1["reply"], "已记住：止损价 180");
        assert_eq!(server.say("a", "Remember: 止损价 150").await, "已记住：止损价 150");
        assert_eq!(send(first()).await.1["reply"], "已记住：止损价 180");
        assert_has(server.say("a", "记住：").await, "不能为空");
        assert_eq!(
            (product.model.requests().len(), server.get("/api/sessions").await),
            (0, json!([]))
        );

        server.say("a", "我的止损价是多少").await;
        server.say("b", "我的止损价是多少").await;
        let requests = product.model.requests();
        let (newer, older) = requests[0].last_user_text().split_once("\n#1").unwrap();
        assert!(newer.ends_with("）止损价 150"), "{newer}");
        assert_has(older, "已被 #2 取代）止损价 180");
        assert!(!requests[1].last_user_text().contains("<memory>"));
        assert_eq!(requests[0].system, requests[1].system);
        assert_eq!(server.history("a").await[0], "我的止损价是多少");
    }
}

#[tokio::test]
async fn memories_are_found_edited_and_forgotten_by_their_owner_alone() {
    for product in on_each_store().await {
        let server = product.start().await;
        let facts = ["我做价值投资，偏好消费和医药，能承受中等风险", "持有茅台200股，成本价1500元"];
        for fact in facts.iter().chain(&facts) {
            tool(&server, "a", "structured_memory_update", json!({"content": fact})).await;
        }
        for (query, expected) in
            [("投资偏好风格", &facts[..1]), ("茅台", &facts[1..]), ("天气", &[])]
        {
            let found =
                contents(&server, "a", "semantic_memory_search", json!({"query": query})).await;
            assert_eq!(found, expected, "{query}");
        }
        let too_many = json!({"query": "茅台", "top_k": 21});
        assert_eq!(tool(&server, "a", "semantic_memory_search", too_many).await["ok"], false);
        assert_has(server.say("a", "/memory 茅台").await, facts[1]);
        assert_has(server.say("b", "/memory forget 1").await, "没有编号为 1 的记忆");

        tool(&server, "a", "write_memory", json!({"content": "# 只做长线"})).await;
        assert_eq!(tool(&server, "a", "read_memory", json!({})).await["text"], "# 只做长线");
        tool(&server, "a", "memory_edit", json!({"id": 1, "content": "改做成长股"})).await;
        assert_has(server.say("a", "/memory forget #2").await, "已删除");
        assert_eq!(
            contents(&server, "a", "structured_memory_read", json!({})).await,
            ["改做成长股"]
        );
        assert_has(server.say("a", "/memory").await, "只做长线\n\n共 1 条记忆");

        let said: Vec<_> = (0..12).map(|n| format!("记住：第{n}件事")).collect();
        join_all(said.iter().map(|message| server.say("c", message))).await;
        assert_eq!(contents(&server, "c", "structured_memory_read", json!({})).await.len(), 12);
    }
}

#[tokio::test]
async fn past_conversations_are_searched_for_their_owner_alone() {
    for product in on_each_store().await {
        let server = product.start().await;
        let long = format!("{}光伏的产能过剩了。", "先说些别的。".repeat(100));
        send(
            server
                .post("/api/chat", json!({"chat_id": "a", "conversation": "旁", "message": long})),
        )
        .await;
        server.say("a", "白酒怎么样").await;
        server.say("b", "光伏是我的秘密").await;

        let found = tool(&server, "a", "conversation_search", json!({"query": "光伏"})).await;
        let messages = found["data"]["messages"].as_array().unwrap();
        assert_eq!((messages.len(), &found["data"]["searched"]), (2, &json!(4)));
        assert!(messages.iter().all(|it| it["content"] == "…光伏的产能过剩了。"), "{found}");
    }
}
