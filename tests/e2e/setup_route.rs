//! Choosing the model of a running server, and the token that it takes.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::model::KEY;
use xclaw_testkit::product::{Client, Product, send};

use crate::users::holding;
use crate::{assert_has, product};

const FILE: &str = "xclaw.config.yaml";

async fn unconfigured() -> Product {
    product().await.set("llm_provider", "").set("api_key", "").set("base_url", "")
}

fn administrator(product: &Product, server: &Client) -> Client {
    let token = fs::read_to_string(product.home().join("xclaw.data/admin_token")).unwrap();
    holding(server, token.trim())
}

fn choice(product: &Product, key: &str) -> Value {
    json!({ "provider": "deepseek", "api_key": key, "base_url": product.model.url() })
}

async fn choose(client: &Client, choice: &Value) -> (u16, Value) {
    send(client.request(Method::PUT, "/api/model").json(choice)).await
}

#[tokio::test]
async fn a_model_that_answers_is_saved_and_used_at_once() {
    let product = unconfigured().await.set("llm_provider", "deepseek");
    let file = product.home().join(FILE);
    fs::write(&file, "# 我的配置\nmax_tokens: 999\n").unwrap();
    let server = product.start().await;
    let admin = administrator(&product, &server);

    let (status, refusal) = choose(&admin, &choice(&product, "sk-wrong-key")).await;
    assert_eq!(status, 502);
    assert_has(&refusal, "API Key 无效");
    assert_eq!(choose(&admin, &json!({ "provider": "deepseek" })).await.0, 422);
    let (status, nameless) = choose(&admin, &json!({ "api_key": KEY })).await;
    assert_eq!(status, 422);
    assert_eq!(fs::read_to_string(&file).unwrap(), "# 我的配置\nmax_tokens: 999\n");
    assert_has(server.say("a", "你好").await, "还没有配置模型");

    assert_eq!(choose(&admin, &choice(&product, KEY)).await, (200, json!({ "ok": true })));
    assert_eq!(server.say("a", "你好").await, "答：你好");
    assert_eq!(server.outcome(&server.submit("a", "排队").await).await["reply"], "答：排队");
    assert_has(fs::read_to_string(&file).unwrap(), "# 我的配置\nmax_tokens: 999\n");

    // The saved key stays with its endpoint, and goes to no other.
    assert_eq!(choose(&admin, &json!({ "provider": "deepseek", "model": "m2" })).await.0, 200);
    assert_eq!(choose(&admin, &choice(&product, "")).await.0, 502);
    let config = server.get("/api/config").await;
    assert_eq!(config["model"], "m2");
    let said = format!("{refusal}{nameless}{config}{}", server.log());
    assert!(!said.contains(KEY) && !said.contains("sk-wrong-key"), "{said}");
    assert_eq!(product.start().await.say("a", "再来").await, "答：再来");
}

#[tokio::test]
async fn only_the_kept_token_administers_and_only_from_this_machine() {
    let product = unconfigured().await;
    let server = product.start().await;
    let admin = administrator(&product, &server);

    for other in [(*server).clone(), holding(&server, "wrong")] {
        assert_eq!(choose(&other, &choice(&product, KEY)).await.0, 403);
        assert_eq!(other.get("/api/me").await["administrator"], false);
    }
    let proxied = admin.request(Method::GET, "/api/skills").header("via", "1.1 proxy");
    assert_eq!(send(proxied).await.0, 403);
    assert!(product.model.requests().is_empty() && !product.home().join(FILE).exists());

    let token = admin.token.unwrap();
    assert_has(server.log(), &format!("{}/#token={token}", server.url()));
    let again = product.start().await;
    assert_eq!(holding(&again, &token).get("/api/me").await["administrator"], true);
    assert!(!again.log().contains(&token));
    let closed = product.set("web_auth_token", "another-token-0123456789");
    let closed = closed.start().await;
    assert_eq!(send(holding(&closed, &token).request(Method::GET, "/api/me")).await.0, 401);
}

#[tokio::test]
async fn a_variable_that_would_beat_the_file_is_named() {
    let product = unconfigured().await.set("api_key", "sk-from-the-environment");
    let server = product.start().await;

    let (status, body) = choose(&administrator(&product, &server), &choice(&product, KEY)).await;

    assert_eq!(status, 409);
    assert_has(body, "XCLAW_API_KEY");
    assert!(!product.home().join(FILE).exists());
}
