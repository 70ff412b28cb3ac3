//! Against the protocol's own programs.

use serde_json::{Map, Value, json};
use xclaw_testkit::mcp::{check_with_official_client, everything, official_server};
use xclaw_testkit::model::KEY;

use super::run;
use crate::users::ADMIN;
use crate::{assert_has, product};

#[tokio::test]
async fn the_official_client_uses_our_tools_over_http() {
    let product = product().await.set("mcp_server_enabled", true).set("web_auth_token", ADMIN);
    let server = product.start().await;

    check_with_official_client(json!({ "url": format!("{}/mcp", server.url()), "token": ADMIN }))
        .await;
}

#[tokio::test]
async fn the_official_client_uses_our_tools_over_stdio() {
    let product = product().await;
    let variable = |(key, value): (String, String)| (format!("XCLAW_{key}"), Value::from(value));
    let env: Map<_, _> = product.settings().into_iter().map(variable).collect();
    let command = [env!("CARGO_BIN_EXE_xclaw"), "mcp"];

    check_with_official_client(json!({ "command": command, "env": env })).await;
}

#[tokio::test]
async fn we_use_an_official_server_over_http() {
    let Some((_server, url)) = official_server().await else { return };
    let product = product().await.set("mcp_servers", json!([{ "url": url, "timeout": 60 }]));
    assert_has(product.run(&["doctor", "--online"]).await.stdout, "`mcp` listed 2 tools");

    let margin = run(&product, "margin", json!({ "symbol": "贵州茅台", "shares": 100 })).await;
    assert_eq!(margin["data"], json!({ "symbol": "贵州茅台", "margin": 700 }));
    assert_eq!(run(&product, "version", json!({})).await["text"], "2026-07-28");
    assert_has(run(&product, "margin", json!({ "symbol": "x" })).await, "参数有误");
}

#[tokio::test]
async fn we_use_the_reference_server_over_stdio() {
    let Some(mut entry) = everything() else { return };
    entry["env"]["REGION"] = "south-china".into();
    entry["env"]["DESK_TOKEN"] = "token-0123456789".into();
    let product = product().await.set("mcp_servers", json!([entry]));
    assert_has(product.run(&["doctor", "--online"]).await.stdout, "`everything` listed 13 tools");

    assert_has(run(&product, "get-sum", json!({ "a": 1200, "b": 34 })).await, "1234");
    let picture = run(&product, "get-tiny-image", json!({})).await;
    assert_eq!(picture["attachments"][0]["media_type"], "image/png");
    let environment = run(&product, "get-env", json!({})).await.to_string();
    assert_has(&environment, "south-china");
    for secret in [KEY, "XCLAW_", "token-0123456789"] {
        assert!(!environment.contains(secret), "{environment}");
    }
}
