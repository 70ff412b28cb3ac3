//! Async turns, idempotency and stopping.

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use xclaw_testkit::Gate;
use xclaw_testkit::product::send;

use crate::{PRICE, QUESTION, assert_has, product, slow_product};

#[tokio::test]
async fn an_async_turn_shows_its_steps_and_then_its_reply() {
    let product = product().await;
    let server = product.start().await;

    let turn = server.outcome(&server.submit("a", QUESTION).await).await;

    let kinds: Vec<_> = turn["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["type"].as_str().unwrap())
        .collect();
    assert_eq!(
        (&turn["status"], kinds),
        (&json!("completed"), vec!["tool_call", "tool_result", "text"])
    );
    assert_has(&turn["reply"], PRICE);
    assert_has(&server.outcome(&server.submit("a", "/help").await).await["reply"], "/quote");
    assert_eq!(
        send(server.request(Method::GET, &format!("/api/turns/{}", "0".repeat(48)))).await.0,
        404
    );
}

#[tokio::test]
async fn async_turns_keep_their_order_and_other_chats_do_not_wait() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;
    server.submit("a", "慢").await;
    server.submit("a", "二").await;
    let last = server.submit("a", "三").await;

    assert_eq!(server.outcome(&server.submit("b", "快").await).await["reply"], "答：快");
    assert_eq!(server.get(&format!("/api/turns/{last}")).await["status"], "queued");
    gate.open();

    server.outcome(&last).await;
    assert_eq!(server.history("a").await, ["慢", "答：慢", "二", "答：二", "三", "答：三"]);
}

#[tokio::test]
async fn one_key_is_one_turn_for_its_owner_and_body() {
    let product = product().await;
    let server = product.start().await;
    let keyed =
        |chat_id, message| send(server.message(chat_id, message).header("idempotency-key", "k1"));

    for (status, body) in join_all((0..5).map(|_| keyed("a", "你好"))).await {
        assert_eq!((status, body), (200, json!({ "chat_id": "a", "reply": "答：你好" })));
    }
    assert_eq!(product.model.requests().len(), 1);
    assert_eq!(keyed("a", "别的").await.0, 409);
    assert_eq!(keyed("a", "/help").await.0, 409);
    assert_eq!(keyed("b", "别的").await.1["reply"], "答：别的");
}

#[tokio::test]
async fn stop_reaches_a_turn_in_another_process() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let (running, other) = (product.start().await, product.start().await);

    let (reply, ()) = tokio::join!(running.say("a", "慢"), async {
        gate.reached().await;
        assert_has(other.say("b", "/stop").await, "没有正在进行");
        assert_has(other.say("a", "/stop").await, "已停止");
    });

    assert_eq!(reply, "已停止。");
    assert_eq!(running.say("a", "在吗").await, "答：在吗");
}

#[tokio::test]
async fn delete_cancels_a_running_turn_and_a_queued_one() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;
    let (running, queued) = (server.submit("a", "慢").await, server.submit("a", "排队").await);
    gate.reached().await;

    for turn in [&queued, &running] {
        assert_eq!(
            send(server.request(Method::DELETE, &format!("/api/turns/{turn}"))).await.0,
            200
        );
        assert_eq!(server.outcome(turn).await["status"], "cancelled");
    }

    server.outcome(&server.submit("a", "在吗").await).await;
    assert_eq!(server.history("a").await, ["慢", "已停止。", "在吗", "答：在吗"]);
}

#[tokio::test]
async fn a_message_that_waits_for_its_reply_does_not_overtake_queued_ones() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;
    for message in ["慢", "二", "三"] {
        server.submit("a", message).await;
    }
    gate.reached().await;

    let reset = server
        .post("/api/chat/stream", json!({ "chat_id": "a", "message": "/reset" }))
        .send()
        .await
        .unwrap();
    gate.open();
    server.say("a", "四").await;

    assert_has(reset.text().await.unwrap(), "已清空");
    assert_eq!(
        server.history("a").await,
        ["慢", "答：慢", "二", "答：二", "三", "答：三", "四", "答：四"]
    );
    assert_eq!(product.model.requests().pop().unwrap().messages.len(), 1);
}
