//! The web tools, against stand-ins and sites of the tests' own on loopback.

mod fetch;
mod services;

use serde_json::Value;
use xclaw_testkit::product::{Client, send};

async fn run(server: &Client, tool: &str, args: Value) -> Value {
    send(server.post(&format!("/api/tools/{tool}"), args)).await.1
}

#[track_caller]
fn assert_fails(result: &Value, why: &str) {
    assert_eq!(result["ok"], false, "{result}");
    crate::assert_has(&result["text"], why);
}
