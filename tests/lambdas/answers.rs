//! A stock question gets its answer by every way in.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use xclaw_testkit::market::{Fault, MOUTAI_PRICE, TENCENT};
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::{Gate, recordings};

use crate::deployment::{Deployment, PATIENCE, Storage};

/// A model that knows no price of its own: it asks the tool, and repeats what it is told.
async fn parrot(pace: impl Fn(Answer) -> Answer + Send + Sync + 'static) -> ModelServer {
    ModelServer::start(move |seen| match seen.last_results() {
        [] => Answer::call("stock_quote", json!({"symbol": "贵州茅台"})),
        [result, ..] => pace(Answer::text(&result.text)),
    })
    .await
}

/// The price that the market stand-in will give: a recorded one if there are recordings.
fn price(lambdas: &Deployment) -> String {
    let Some(folder) = recordings::folder("market/samples") else {
        return MOUTAI_PRICE.to_string();
    };
    let recording = std::fs::read(folder.join("tencent_quote_cn_hk_us.gbk.txt")).unwrap();
    // The recording is old, so a second source that answered would be preferred.
    lambdas.market.replay(TENCENT, recording).fail_all_but(&[TENCENT], Fault::Status(503));
    "1303.38".into()
}

async fn ask(request: RequestBuilder, status: u16) -> Response {
    let question = json!({"message": "帮我查一下贵州茅台今天的股价"});
    let response = request.json(&question).send().await.unwrap();
    assert!(response.status() == status, "{} {:?}", response.status(), response.text().await);
    response
}

async fn submit(lambdas: &Deployment) -> String {
    let request = lambdas.post("api", "/api/chat").header("prefer", "respond-async");
    let accepted: Value = ask(request, 202).await.json().await.unwrap();
    format!("/api/turns/{}", accepted["turn_id"].as_str().unwrap())
}

async fn completed(lambdas: &Deployment, turn: &str) -> Value {
    let poll = async {
        loop {
            let turn = lambdas.get(turn).await;
            if turn["status"] == "completed" {
                return turn;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll).await.unwrap()
}

/// The text of a stream's frames.
fn streamed(body: &str) -> String {
    let data = |frame: &str| {
        frame.lines().filter_map(|line| line.strip_prefix("data: ")).collect::<Vec<_>>().join("\n")
    };
    body.split("\r\n\r\n").map(data).collect()
}

#[track_caller]
fn assert_quotes(reply: &str, price: &str) {
    assert!(reply.contains("600519.SH") && reply.contains(price), "{reply}");
}

async fn chat_answers_in_place_with_no_worker(storage: Storage) {
    let Some(mut lambdas) = Deployment::prepare(storage, parrot(|a| a).await).await else { return };
    let price = price(&lambdas);
    lambdas.attach("chat");
    let routed = lambdas.anonymous(reqwest::Method::POST, "/api/chat");
    let response = ask(routed.bearer_auth(crate::deployment::TOKEN), 200).await;
    let answer: Value = response.json().await.unwrap();
    assert_quotes(answer["reply"].as_str().unwrap(), &price);

    lambdas.attach("api");
    assert!(lambdas.get("/api/sessions").await.to_string().contains("web_default"));
}

async fn chat_streams_text_before_the_model_has_finished(storage: Storage) {
    let gate = Gate::new();
    let held = gate.clone();
    let model = parrot(move |answer| answer.held_midway(held.clone())).await;
    let Some(lambdas) = Deployment::start(storage, model).await else { return };
    let price = price(&lambdas);
    let mut response = ask(lambdas.post("chat", "/api/chat/stream"), 200).await;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.unwrap() {
        body.extend(chunk);
        // The model goes on only once its first words have come all the way through.
        if !streamed(&String::from_utf8_lossy(&body)).is_empty() {
            gate.open();
        }
    }
    assert_quotes(streamed(str::from_utf8(&body).unwrap()).strip_suffix("[DONE]").unwrap(), &price);
    assert_eq!(lambdas.model.requests().len(), 2);
}

async fn api_answers_through_the_worker_turn_after_turn(storage: Storage) {
    let Some(lambdas) = Deployment::start(storage, parrot(|a| a).await).await else { return };
    let price = price(&lambdas);
    let answer: Value = ask(lambdas.post("api", "/api/chat"), 200).await.json().await.unwrap();
    assert_quotes(answer["reply"].as_str().unwrap(), &price);
    // The second turn is in the same group, so it runs only if the first was acknowledged.
    let body = ask(lambdas.post("api", "/api/chat/stream"), 200).await.text().await.unwrap();
    assert_quotes(streamed(&body).strip_suffix("[DONE]").unwrap(), &price);
    assert_eq!(lambdas.model.requests().len(), 4);
}

async fn an_async_turn_waits_in_the_queue_for_a_worker(storage: Storage) {
    let Some(mut lambdas) = Deployment::prepare(storage, parrot(|a| a).await).await else { return };
    let price = price(&lambdas);
    lambdas.attach("api");
    let turn = submit(&lambdas).await;
    assert_eq!(lambdas.get(&turn).await["status"], "queued");
    assert!(lambdas.model.requests().is_empty());

    lambdas.attach("worker");
    lambdas.pump();
    assert_quotes(completed(&lambdas, &turn).await["reply"].as_str().unwrap(), &price);
}

on_both![
    chat_answers_in_place_with_no_worker,
    chat_streams_text_before_the_model_has_finished,
    api_answers_through_the_worker_turn_after_turn,
    an_async_turn_waits_in_the_queue_for_a_worker,
];

#[tokio::test]
async fn a_turn_too_slow_for_the_gateway_is_answered_202_and_goes_on() {
    let gate = Gate::new();
    let held = gate.clone();
    let model = parrot(move |answer| answer.held(held.clone())).await;
    let Some(lambdas) = Deployment::start(Storage::Aws, model).await else { return };
    let price = price(&lambdas);
    let response = ask(lambdas.post("api", "/api/chat"), 202).await;
    gate.open();
    let turn = completed(&lambdas, response.headers()["location"].to_str().unwrap()).await;
    assert_quotes(turn["reply"].as_str().unwrap(), &price);
}
