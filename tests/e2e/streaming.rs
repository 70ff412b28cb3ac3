//! `POST /api/chat/stream`.

use reqwest::Response;
use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::Client;

use crate::{PRICE, QUESTION, assert_has, product, scripted};

async fn open(server: &Client, query: &str, message: &str) -> Response {
    let request = server
        .post(&format!("/api/chat/stream{query}"), json!({ "chat_id": "a", "message": message }));
    request.header("idempotency-key", message.len()).send().await.unwrap()
}

/// Each frame's data, as a client of the Python XClaw reads it.
fn frames(body: &str) -> Vec<String> {
    let data = |frame: &str| {
        frame
            .split("\r\n")
            .filter_map(|line| line.strip_prefix("data: "))
            .collect::<Vec<_>>()
            .join("\n")
    };
    body.split_terminator("\r\n\r\n").map(data).collect()
}

#[tokio::test]
async fn text_arrives_while_the_model_is_still_writing() {
    let (gate, text) = (Gate::new(), "第一行，还没写完。\n\n  第二行 [DONE]");
    let product = scripted(vec![Answer::text(text).held_midway(gate.clone())]).await;
    let server = product.start().await;

    let mut response = open(&server, "", "你好").await;
    let first = String::from_utf8(response.chunk().await.unwrap().unwrap().into()).unwrap();
    assert!(first.starts_with("data: 第"), "{first}");
    assert_eq!(response.headers()["content-type"], "text/event-stream; charset=utf-8");
    gate.open();

    let mut frames = frames(&(first + &response.text().await.unwrap()));
    assert_eq!(frames.pop().unwrap(), "[DONE]");
    assert_eq!(frames.concat(), text);
}

#[tokio::test]
async fn events_name_each_step_and_a_retry_retells_them() {
    let call = Answer::text("我查一下")
        .and_call("stock_quote", json!({ "symbol": "600519" }))
        .with_reasoning("要查行情");
    let product = scripted(vec![call, Answer::text("查到了")]).await;
    let server = product.start().await;

    for _ in 0..2 {
        let body = open(&server, "?format=events", QUESTION).await.text().await.unwrap();

        let mut names: Vec<_> =
            body.lines().filter_map(|line| line.strip_prefix("event: ")).collect();
        names.dedup();
        assert_eq!(names, ["reasoning", "text", "tool_call", "tool_result", "text", "done"]);
        let events: Vec<Value> =
            frames(&body).iter().map(|data| serde_json::from_str(data).unwrap()).collect();
        let of = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
        assert_eq!(
            of("text").map(|event| event["text"].as_str().unwrap()).collect::<String>(),
            "我查一下\n\n查到了"
        );
        assert_eq!(of("tool_result").next().unwrap()["data"]["price"], 1234.56);
        let done = events.last().unwrap();
        assert_eq!((&done["status"], &done["reply"]), (&json!("completed"), &json!("查到了")));
    }
}

#[tokio::test]
async fn a_stream_that_breaks_ends_in_an_error_and_not_in_done() {
    let product =
        scripted(vec![Answer::text("写到一半就断了").broken_off(), Answer::text("在")]).await;
    let server = product.start().await;

    let frames = frames(&open(&server, "", "你好").await.text().await.unwrap());

    assert_eq!(frames.last().unwrap(), "[ERROR] AI 调用失败，请稍后重试。");
    assert_eq!(server.say("a", "在吗").await, "在");
}

#[tokio::test]
async fn a_turn_goes_on_when_its_client_leaves() {
    let gate = Gate::new();
    let product = scripted(vec![Answer::text("完整的一句话").held_midway(gate.clone())]).await;
    let server = product.start().await;
    let response = open(&server, "", "你好").await;
    let turn = response.headers()["x-turn-id"].to_str().unwrap().to_owned();
    gate.reached().await;

    drop(response);
    gate.open();

    assert_eq!(server.outcome(&turn).await["reply"], "完整的一句话");
}

#[tokio::test]
async fn a_stopped_stream_keeps_what_was_written() {
    let product =
        scripted(vec![Answer::text("这是一段很长很长的回答").held_midway(Gate::new())]).await;
    let server = product.start().await;
    let mut response = open(&server, "", "你好").await;
    let written =
        frames(std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap()).concat();

    server.say("a", "/stop").await;

    assert_eq!(frames(&response.text().await.unwrap()), ["\n\n已停止。", "[DONE]"]);
    assert_eq!(server.history("a").await, ["你好".to_owned(), format!("{written}\n\n已停止。")]);
    assert_has(server.say("a", "/usage").await, "调用模型 1 次");
}

#[tokio::test]
async fn a_quick_command_streams_too() {
    let product = product().await;
    let server = product.start().await;

    let frames = frames(&open(&server, "", "/quote 600519").await.text().await.unwrap());

    assert_has(&frames[0], PRICE);
    assert_eq!((&frames[1..], product.market.requests().len()), (&["[DONE]".to_owned()][..], 1));
}
