//! What the functions refuse, and what they say about it.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::model::{Answer, ModelServer};

use crate::deployment::{Deployment, FUNCTIONS, Storage, TOKEN};

async fn idle(storage: Storage) -> Option<Deployment> {
    Deployment::prepare(storage, ModelServer::scripted(vec![]).await).await
}

async fn status_without_token(lambdas: &Deployment, function: &str) -> u16 {
    let request = lambdas.anonymous(Method::POST, &format!("/lambda-url/{function}/api/chat"));
    request.json(&json!({"message": "你好"})).send().await.unwrap().status().as_u16()
}

async fn logs_are_json_and_hold_no_secret(storage: Storage) {
    let echo = json!({"error": {"message": format!("bad key {} {TOKEN}", ModelServer::KEY)}});
    let model = ModelServer::start(move |_| Answer::error(401, &echo)).await;
    let Some(lambdas) = Deployment::start(storage, model).await else { return };
    for function in ["chat", "api"] {
        let request = lambdas.post(function, "/api/chat").json(&json!({"message": "你好"}));
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 502);
        assert!(!response.text().await.unwrap().contains(ModelServer::KEY));
    }
    assert!(!lambdas.log("chat").is_empty() && !lambdas.log("worker").is_empty());
    for line in FUNCTIONS.map(|function| lambdas.log(function)).concat().lines() {
        let json: Value = serde_json::from_str(line).unwrap();
        assert!(json["level"].is_string() || json["_aws"].is_object(), "{line}");
        assert!(!line.contains(ModelServer::KEY) && !line.contains(TOKEN), "{line}");
    }
}

on_both![logs_are_json_and_hold_no_secret];

#[tokio::test]
async fn a_caller_without_the_token_is_refused() {
    let Some(mut lambdas) = idle(Storage::Aws).await else { return };
    for function in ["chat", "api"] {
        lambdas.attach(function);
        assert_eq!(status_without_token(&lambdas, function).await, 401);
    }
}

#[tokio::test]
async fn a_deployment_with_no_token_serves_nobody() {
    let Some(mut lambdas) = idle(Storage::Sqlite).await else { return };
    lambdas.variables.remove("XCLAW_WEB_AUTH_TOKEN");
    for function in ["chat", "api"] {
        lambdas.attach(function);
        assert_eq!(status_without_token(&lambdas, function).await, 503);
    }
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_with_a_json_line_that_names_it() {
    let Some(mut lambdas) = idle(Storage::Sqlite).await else { return };
    for (function, name, value, named) in [
        ("api", "XCLAW_STORE", "dynamodb", "`queue_url`"),
        ("worker", "XCLAW_MAX_TOKENS", "many", "`max_tokens`"),
    ] {
        lambdas.variables.insert(name.into(), value.into());
        assert!(!lambdas.attach(function).wait().await.unwrap().success());
        let line: Value = serde_json::from_str(&lambdas.log(function)).unwrap();
        assert!(line["error"].as_str().unwrap().contains(named), "{line}");
    }
}

#[tokio::test]
async fn the_rate_limit_counts_the_address_that_the_gateway_saw() {
    let Some(mut lambdas) = idle(Storage::Sqlite).await else { return };
    lambdas.variables.insert("XCLAW_RATE_LIMIT_PER_MINUTE".into(), "1".into());
    lambdas.attach("api");
    // Addresses reserved for documentation, which appear only inside the event.
    for (address, status) in [("192.0.2.1", 401), ("192.0.2.1", 429), ("192.0.2.2", 401)] {
        let http = json!({"method": "GET", "path": "/api/sessions", "sourceIp": address});
        let event = json!({
            "version": "2.0", "rawPath": "/api/sessions", "headers": {}, "isBase64Encoded": false,
            "requestContext": {"http": http, "stage": "$default", "timeEpoch": 0},
        });
        assert_eq!(lambdas.invoke("api", &event).await["statusCode"], status);
    }
}

#[tokio::test]
async fn the_worker_hands_back_a_message_that_it_cannot_settle_and_all_that_follow() {
    let Some(mut lambdas) = idle(Storage::Sqlite).await else { return };
    lambdas.attach("worker");
    // None is a job, so each is dead-lettered, which the empty one cannot be.
    let records = [("a", "junk"), ("b", ""), ("c", "more junk")]
        .map(|(id, body)| json!({"messageId": id, "receiptHandle": id, "body": body}));
    assert_eq!(
        lambdas.invoke("worker", &json!({"Records": records})).await,
        json!({"batchItemFailures": [{"itemIdentifier": "b"}, {"itemIdentifier": "c"}]})
    );
}
