//! schemathesis against the OpenAPI document, with each tool's schema as a route of its own.

use std::env;
use std::process::Command;

use axum::Router;
use serde_json::{Value, json};
use xclaw_testkit::Server;
use xclaw_testkit::product::Product;

use crate::wxmp::{wechat, with_program};

const TEST: &str = "openapi::no_generated_request_is_a_server_error";
const ISOLATED: &str = "TEST_WITHOUT_NETWORK";
const TOKEN: &str = "administrators-token-0123";
const SKILL: &str =
    "name: rates\ntools:\n  - name: get_rate\n    http:\n      url: http://127.0.0.1:9/\n";
/// For CI. `TEST_SCHEMATHESIS_FLAGS` takes their place.
const SHORT_RUN: &str = "--seed=1 --phases=examples,fuzzing --max-examples=3";
/// They take addresses or commands, which are not left to chance.
const LEFT_OUT: [&str; 3] = ["web_fetch", "push_target", "bash"];

#[tokio::test]
async fn no_generated_request_is_a_server_error() {
    let Some(schemathesis) = env::var_os("TEST_SCHEMATHESIS") else { return };
    if env::var_os(ISOLATED).is_none() {
        return run_again_in_isolation();
    }
    let (wechat, site) = (wechat().await, Server::start(Router::new().fallback(SKILL)).await);
    let product = with_program(&wechat, "wxmp").await.set("web_auth_token", TOKEN);
    let product =
        product.set("daily_token_budget", u32::MAX).set("total_daily_token_budget", u32::MAX);
    let server = product.start().await;
    server.say("web_default", "记住：不追高").await;

    let mut document = server.get("/openapi.json").await;
    let schemas = &mut document["components"]["schemas"];
    schemas["SkillAddress"]["properties"]["url"]["enum"] =
        json!([format!("{}/rates.yaml", site.url())]);
    schemas["NewModel"]["properties"]["base_url"]["enum"] = json!([product.model.url()]);
    add_tools(&mut document, &product).await;
    std::fs::write(product.home().join("openapi.json"), document.to_string()).unwrap();

    let flags = env::var("TEST_SCHEMATHESIS_FLAGS").unwrap_or(SHORT_RUN.into());
    let mut run = product.command(schemathesis);
    run.args(["run", "openapi.json", "--url", server.url(), "--no-color", "--warnings=off"]);
    run.args(["--header", &format!("Authorization: Bearer {TOKEN}"), "--request-timeout=90"]);
    run.args(["--checks=not_a_server_error", "--suppress-health-check=all"]);
    let status = run.args(flags.split(' ')).status().await.unwrap();

    // A tool that panics is answered for with 200.
    let log = server.log();
    let panics: Vec<_> = log.lines().filter(|line| line.contains("panicked")).collect();
    assert!(status.success() && panics.is_empty(), "{panics:#?}");
    server.get("/health").await;
}

/// With no network but a loopback of its own, and no folder to write in but a new one.
fn run_again_in_isolation() {
    let folder = tempfile::tempdir().unwrap();
    let mut again = Command::new("bwrap");
    again.args(["--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"]);
    again.args(["--dev", "/dev", "--proc", "/proc", "--bind"]).args([folder.path(); 2]);
    again.arg(env::current_exe().unwrap()).args(["--exact", TEST]);
    let output = again.env(ISOLATED, "1").env("TMPDIR", folder.path()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    println!("{said}");
    assert!(output.status.success() && said.contains("ok. 1 passed"));
}

/// The document leaves a tool's arguments open, and random ones would be refused at the door.
async fn add_tools(document: &mut Value, product: &Product) {
    let listed = product.run(&["tool", "list", "--format", "mcp"]).await.stdout;
    for tool in serde_json::from_str::<Vec<Value>>(&listed).unwrap() {
        let (name, mut schema) = (tool["name"].as_str().unwrap(), tool["inputSchema"].clone());
        if let Some(symbol) = schema.pointer_mut("/properties/symbol") {
            symbol["enum"] = json!(["600519", "510300", "00700.HK", "AAPL.US"]);
        }
        if !LEFT_OUT.contains(&name) {
            let body = json!({ "required": true, "content": { "application/json": { "schema": schema } } });
            let responses = json!({ "default": { "description": "" } });
            document["paths"][format!("/api/tools/{name}")] =
                json!({ "post": { "requestBody": body, "responses": responses } });
        }
    }
}
