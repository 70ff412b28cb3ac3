//! Models that misbehave. After each, the conversation must go on working.

use serde_json::json;
use xclaw_testkit::Gate;
use xclaw_testkit::model::{Answer, KEY, ModelServer, Seen};
use xclaw_testkit::product::{assistant, question, send};

use crate::{PRICE, QUESTION, assert_has, product_with, scripted};

const FORMATS: [&str; 3] = ["messages", "chat", "responses"];

#[tokio::test]
async fn a_failure_names_its_cause_and_never_the_key() {
    let error = |status, kind: &str, message: &str| {
        Answer::error(
            status,
            json!({ "error": { "type": kind, "code": kind, "message": message } }),
        )
        .header("retry-after-ms", 1)
    };
    let failures = [
        (error(401, "invalid_api_key", &format!("Incorrect API key: {KEY}")), 502, "api_key"),
        (error(402, "unknown_error", "Insufficient Balance"), 502, "余额"),
        (error(403, "unsupported_country_region_territory", "Not supported"), 502, "地区"),
        (error(500, "server_error", &format!("failed for {KEY}")), 502, "AI 调用失败"),
        (Answer::text("迟到").held(Gate::new()), 504, "超时"),
    ];
    for (failure, expected, cause) in failures {
        let model =
            move |seen: &_| if question(seen) == "坏" { failure.clone() } else { assistant(seen) };
        let product = product_with(model).await.set("timeout", 2).set("log_level", "debug");
        let server = product.start().await;

        let (status, body) = send(server.message("a", "坏")).await;

        assert_eq!(status, expected, "{body}");
        assert_has(&body["detail"], cause);
        assert_eq!(server.say("a", "好").await, "答：好");
        assert_has(server.log(), "the model failed");
        assert!(!format!("{body}{}", server.log()).contains(KEY));
    }
}

#[tokio::test]
async fn a_message_that_the_provider_refuses_does_not_poison_the_chat() {
    let product = product_with(|seen| match seen.body.to_string().contains("敏感") {
        true => Answer::error(
            400,
            json!({ "error": { "code": "data_inspection_failed", "message": "no" } }),
        ),
        false => assistant(seen),
    })
    .await;
    let server = product.start().await;

    assert_eq!(send(server.message("a", "敏感内容")).await.0, 502);

    assert_eq!(server.say("a", "你好").await, "答：你好");
}

#[tokio::test]
async fn a_429_is_retried_and_a_dead_model_gives_way_to_the_fallback() {
    let busy =
        Answer::error(429, json!({ "error": { "message": "slow down" } })).header("retry-after", 1);
    let broke = Answer::error(402, json!({ "error": { "message": "Insufficient Balance" } }));
    let spare = ModelServer::scripted(vec![Answer::text("备用")]).await;
    let product = scripted(vec![busy, Answer::text("主用"), broke])
        .await
        .set("fallback_provider", "anthropic")
        .set("fallback_base_url", spare.url())
        .set("fallback_api_key", KEY);
    let server = product.start().await;

    assert_eq!([server.say("a", "一").await, server.say("a", "二").await], ["主用", "备用"]);
    assert_eq!(spare.requests()[0].messages.len(), 3);
}

#[tokio::test]
async fn an_empty_reply_is_asked_again_and_then_explained() {
    for api in FORMATS {
        let answers = vec![
            Answer::empty(),
            Answer::text("有了"),
            Answer::empty(),
            Answer::empty(),
            Answer::text("在"),
        ];
        let product = scripted(answers).await.set("llm_api", api);
        let server = product.start().await;

        assert_eq!(server.say("a", "一").await, "有了");
        assert_has(server.say("a", "二").await, "没有给出回答");
        assert_eq!(server.say("a", "三").await, "在");
    }
}

#[tokio::test]
async fn a_cut_off_call_never_runs_and_the_whole_one_before_it_does() {
    for api in FORMATS {
        let half = Answer::call("stock_quote", json!({ "symbol": "600519" }))
            .and_cut_off_call("stock_quote");
        let only_broken = Answer::cut_off_call("stock_quote").with_reasoning("再查一只");
        let product = scripted(vec![half, only_broken, Answer::text("好"), Answer::text("在")])
            .await
            .set("llm_api", api);
        let server = product.start().await;

        assert_eq!([server.say("a", QUESTION).await, server.say("a", "在吗").await], ["好", "在"]);

        let second = &product.model.requests()[1];
        assert_has(&second.last_results()[0].text, PRICE);
        assert_has(second.last_user_text(), "被截断");
        assert_eq!(product.market.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_model_that_calls_for_ever_is_stopped_with_what_it_found() {
    for api in FORMATS {
        let product = product_with(|seen| match question(seen) {
            "在吗" => Answer::text("在"),
            _ => Answer::call("stock_quote", json!({ "symbol": "600519" })),
        })
        .await
        .set("llm_api", api);
        let server = product.start().await;

        let reply = server.say("a", QUESTION).await;

        assert_has(&reply, "没有新的进展");
        assert_has(&reply, PRICE);
        let priced = |seen: &Seen| seen.last_results().iter().any(|it| it.text.contains(PRICE));
        assert_eq!(product.model.requests().iter().filter(|seen| priced(seen)).count(), 2);
        assert_eq!(server.say("a", "在吗").await, "在");
    }
}

#[tokio::test]
async fn wrong_arguments_go_back_to_the_model() {
    let wrong = Answer::call("stock_quote", json!({ "code": 600519 }));
    let right = Answer::call(
        "call_tool",
        json!({ "name": "stock_quote", "arguments": { "symbol": "600519", "market": null } }),
    );
    let product = scripted(vec![wrong, right, Answer::text("好")]).await;

    product.start().await.say("a", QUESTION).await;

    let requests = product.model.requests();
    for part in ["没有名为 code 的参数", r#""symbol" is a required property"#] {
        assert_has(&requests[1].last_results()[0].text, part);
    }
    assert_has(&requests[2].last_results()[0].text, PRICE);
}

#[tokio::test]
async fn a_turn_out_of_time_ends_with_what_it_found() {
    let call = Answer::call("stock_quote", json!({ "symbol": "600519" }));
    let product = scripted(vec![call, Answer::text("迟到").held(Gate::new()), Answer::text("在")])
        .await
        .set("turn_timeout", 4);
    let server = product.start().await;

    let reply = server.say("a", QUESTION).await;

    assert_has(&reply, "turn_timeout");
    assert_has(&reply, PRICE);
    assert_eq!(server.say("a", "在吗").await, "在");
}
