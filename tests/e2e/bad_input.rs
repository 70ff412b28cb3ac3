//! Requests and settings that are wrong, or just within a limit.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::send;

use crate::{assert_has, product, product_with};

#[tokio::test]
async fn a_bad_body_is_refused_with_its_cause_and_nothing_is_stored() {
    let product = product().await;
    let server = product.start().await;
    let nested = format!(r#"{{"message": "a", "x": {}{}}}"#, "[".repeat(64), "]".repeat(64));
    let bodies: [(Vec<u8>, u16, &str); 14] = [
        (r#"{"message": "#.into(), 422, "not valid JSON"),
        (b"{\"message\": \"\xc4\xe3\"}".into(), 422, "not UTF-8"),
        ("[]".into(), 422, "JSON object"),
        ("".into(), 422, r#"["body","message"]"#),
        (r#"{"message": " \n"}"#.into(), 422, "empty"),
        (r#"{"message": 1}"#.into(), 422, r#"["body","message"]"#),
        (r#"{"message": "a", "chat_id": 7}"#.into(), 422, r#"["body","chat_id"]"#),
        (r#"{"message": "a", "chat_id": "a\u0000"}"#.into(), 422, "control character"),
        (
            json!({ "message": "a", "chat_id": "长".repeat(257) }).to_string().into(),
            422,
            "256 characters",
        ),
        (r#"{"message": "a", "conversation": 12}"#.into(), 404, "conversation"),
        (r#"{"message": "a", "attachments": ["x"]}"#.into(), 422, "attachments"),
        (json!({ "message": "a".repeat(256 * 1024 + 1) }).to_string().into(), 413, "256 KiB"),
        (json!({ "message": "a", "x": "a".repeat(5 << 20) }).to_string().into(), 413, "1 MiB"),
        (nested.into(), 413, "64 levels"),
    ];

    for path in ["/api/chat", "/api/chat/stream"] {
        for (body, expected, cause) in bodies.clone() {
            let (status, problem) = send(
                server
                    .request(Method::POST, path)
                    .header("content-type", "application/json")
                    .body(body),
            )
            .await;
            assert_eq!(status, expected, "{problem}");
            assert_has(&problem["detail"], cause);
        }
    }
    assert_eq!(server.get("/api/sessions").await, json!([]));
    assert_eq!(product.model.requests().len(), 0);
}

#[tokio::test]
async fn the_largest_message_is_kept_whole() {
    let product = product_with(|_| Answer::text("收到")).await;
    let server = product.start().await;
    // Quotes double in size as JSON, which takes the record past one item's limit.
    for (chat, message) in
        [("quotes", "\"".repeat(256 * 1024)), ("chinese", format!("a{}", "息".repeat(87_381)))]
    {
        assert_eq!(server.outcome(&server.submit(chat, &message).await).await["reply"], "收到");
        assert_eq!(server.say(chat, "在吗").await, "收到");
        assert!(server.history(chat).await[0] == message);
    }
}

#[tokio::test]
async fn an_unknown_setting_is_a_warning_and_a_bad_value_stops_the_start() {
    let product = product().await;
    let config = product.home().join("xclaw.config.yaml");

    std::fs::write(&config, "max_token: 100\n").unwrap();
    assert_has(
        product.start().await.log(),
        "unknown setting `max_token` in xclaw.config.yaml; did you mean `max_tokens`?",
    );

    std::fs::write(&config, "max_tokens: many\n").unwrap();
    let start = product.run(&["start"]).await;
    assert!(!start.ok);
    assert_has(start.stderr, "bad value for `max_tokens` in xclaw.config.yaml");
}

#[tokio::test]
async fn the_environment_beats_dotenv_which_beats_the_file() {
    let product = product().await.set("model", "from-environment");
    std::fs::write(product.home().join(".env"), "XCLAW_MODEL=from-dotenv\nXCLAW_MAX_TOKENS=2\n")
        .unwrap();
    std::fs::write(
        product.home().join("xclaw.config.yaml"),
        "model: from-file\nmax_tokens: 3\ntimezone: UTC\n",
    )
    .unwrap();

    let config = product.start().await.get("/api/config").await;

    assert_eq!(
        [&config["model"], &config["max_tokens"], &config["timezone"]],
        [&json!("from-environment"), &json!(2), &json!("UTC")]
    );
}
