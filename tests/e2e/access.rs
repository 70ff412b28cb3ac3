//! Tokens, the loopback rule and the rate limit.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::KEY;
use xclaw_testkit::product::{Client, send};

use crate::{assert_has, product};

const TOKEN: &str = "test-token-0123456789";

fn with_token(client: &Client, token: Option<&str>) -> Client {
    let mut client = client.clone();
    client.token = token.map(String::from);
    client
}

#[tokio::test]
async fn every_documented_api_route_needs_the_token() {
    let product = product().await.set("web_auth_token", TOKEN).set("allow_unauthenticated", true);
    let server = product.start().await;
    let document = with_token(&server, None).get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap();
    let api: Vec<_> = paths
        .iter()
        .filter(|(path, _)| path.starts_with("/api/") && *path != "/api/wxmp/login")
        .collect();
    assert!(api.len() >= 8, "{api:?}");

    for (path, methods) in api {
        let path = path.replace("{id}", "1").replace("{name}", "stock_quote");
        for method in methods.as_object().unwrap().keys() {
            for token in [None, Some("wrong"), TOKEN.get(1..)] {
                let request = with_token(&server, token)
                    .request(method.to_uppercase().parse().unwrap(), &path);
                assert_eq!(
                    send(request).await,
                    (401, json!({ "detail": "Invalid or missing token" })),
                    "{method} {path}"
                );
            }
        }
    }
    assert_eq!(
        with_token(&server, None).get("/health").await,
        json!({ "status": "ok", "service": "xclaw" })
    );
}

#[tokio::test]
async fn with_the_token_any_content_type_and_scheme_spelling_will_do() {
    let product = product().await.set("web_auth_token", TOKEN);
    let server = product.start().await;
    let request = with_token(&server, None)
        .request(Method::POST, "/api/chat")
        .header("authorization", format!("bEARER {TOKEN}"));

    let (status, body) =
        send(request.header("content-type", "text/plain").body(r#"{"message": "/whoami"}"#)).await;

    assert_eq!(status, 200);
    assert_has(&body["reply"], "管理员");
}

#[tokio::test]
async fn without_a_token_only_this_machines_own_requests_are_served() {
    let product = product().await;
    let server = product.start().await;
    let status =
        async |name, value: &str| send(server.message("a", "/help").header(name, value)).await.0;

    for (name, value) in [
        ("host", "xclaw.example"),
        ("host", "localhost.example"),
        ("origin", "https://site.example"),
        ("origin", "null"),
        ("origin", "http://localhost:9"),
        ("x-forwarded-for", "203.0.113.1"),
        ("x-real-ip", "203.0.113.1"),
        ("forwarded", "for=203.0.113.1"),
    ] {
        assert_eq!(status(name, value).await, 403, "{name}: {value}");
    }
    for (name, value) in [
        ("host", "localhost:8080"),
        ("host", "[::1]"),
        ("origin", server.url()),
        ("origin", "http://localhost:3000"),
    ] {
        assert_eq!(status(name, value).await, 200, "{name}: {value}");
    }
    let form = server
        .request(Method::POST, "/api/chat")
        .header("content-type", "text/plain")
        .body(r#"{"message": "你好"}"#);
    assert_eq!(send(form).await.0, 422);
    assert_has(server.say("a", "/whoami").await, "普通用户");
}

#[tokio::test]
async fn data_stays_with_its_owner_when_a_token_is_set_or_changed() {
    let mut product = product().await;
    product.start().await.say("a", "你好").await;

    for token in [TOKEN, "another-token-0123456789"] {
        product = product.set("web_auth_token", token);
        assert_eq!(product.start().await.history("a").await, ["你好", "答：你好"]);
    }
}

#[tokio::test]
async fn the_rate_limit_holds_across_servers_and_spares_reading() {
    let product = product().await.set("rate_limit_per_minute", 3).set("web_auth_token", TOKEN);
    let (one, other) = (product.start().await, product.start().await);
    let turn = one.submit("a", "一").await;
    send(other.post("/api/tools/stock_quote", json!({ "symbol": "600519" }))).await;
    assert_eq!(send(with_token(&one, Some("wrong")).message("a", "二")).await.0, 401);

    let refused =
        other.message("b", "三").header("x-forwarded-for", "203.0.113.1").send().await.unwrap();

    assert_eq!(refused.status(), 429);
    assert!(refused.headers().contains_key("retry-after"));
    assert_has(refused.text().await.unwrap(), "rate_limit_per_minute");
    assert_eq!(send(with_token(&one, Some("wrong")).message("a", "四")).await.0, 429);
    assert_eq!(one.outcome(&turn).await["reply"], "答：一");
    assert_eq!(one.get("/api/sessions").await.as_array().unwrap().len(), 1);
    one.say("a", "/stop").await;
}

#[tokio::test]
async fn behind_a_trusted_proxy_each_client_has_its_own_limit() {
    let product = product()
        .await
        .set("rate_limit_per_minute", 1)
        .set("web_auth_token", TOKEN)
        .set("trusted_proxies", "127.0.0.1");
    let server = product.start().await;
    let from = async |address| {
        send(server.message("a", "/help").header("x-forwarded-for", address)).await.0
    };

    assert_eq!(
        [from("203.0.113.1").await, from("203.0.113.2").await, from("203.0.113.1").await],
        [200, 200, 429]
    );
}

#[tokio::test]
async fn the_config_route_has_the_known_fields_and_no_secret() {
    let product =
        product().await.set("web_auth_token", TOKEN).set("feishu_app_secret", "feishu-secret");

    let config = product.start().await.get("/api/config").await;

    let fields = "llm_provider model max_tokens web_enabled web_host web_port feishu_enabled wecom_enabled \
        dingtalk_enabled wechat_mp_enabled qq_enabled data_dir timezone stock_market_default bash_enabled \
        rate_limit_per_minute multi_user_mode enabled_skills mcp_server_enabled";
    for field in fields.split_whitespace() {
        assert!(!config[field].is_null(), "{field}");
    }
    for secret in [KEY, TOKEN, "feishu-secret"] {
        assert!(!config.to_string().contains(secret));
    }
}

#[tokio::test]
async fn swagger_is_served_from_the_binary() {
    let product = product().await;
    let server = product.start().await;
    let fetch = async |path| {
        server
            .request(Method::GET, path)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .text()
            .await
            .unwrap()
    };

    assert_has(fetch("/docs").await, "docs/swagger-ui-bundle.js");
    assert_has(
        fetch("/docs/swagger-ui-bundle.js").await.get(..20_000).unwrap_or_default(),
        "SwaggerUIBundle",
    );
    assert_eq!(fetch("/redoc").await, fetch("/docs/").await);
}

#[tokio::test]
async fn with_the_web_turned_off_only_health_answers() {
    let product = product().await.set("web_enabled", false);
    let server = product.start().await;

    assert_eq!(server.get("/health").await["status"], "ok");
    assert_eq!(send(server.message("a", "你好")).await.0, 404);
}
