use std::time::Duration;

use async_trait::async_trait;
use axum::http::HeaderMap;
use serde_json::json;
use xclaw_agent::{Description, Output, Runner, Skill};
use xclaw_core::{Principal, SystemClock};

use super::*;

struct Endless;

#[async_trait]
impl Runner for Endless {
    async fn run_json(&self, _: &Map<String, Value>, _: &ToolContext) -> Result<Output, ToolError> {
        std::future::pending().await
    }
}

/// The administrator's result, where `shell` is of high risk and no tool ends in time.
async fn result_of(method: &str, params: Value) -> Value {
    let tools = [("shell", Risk::High), ("slow", Risk::Medium)];
    let skill = tools.into_iter().fold(Skill::new("toys"), |skill, (name, risk)| {
        let definition = ToolDefinition::from_mcp(&json!({ "name": name })).unwrap();
        let mut description = Description::new(definition, Duration::from_secs(600));
        description.risk = risk;
        skill.with_described(description, Endless)
    });
    let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(SystemClock));
    let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
    let export = Export::new(
        Arc::new(Toolbox::new(vec![skill], Vec::new(), &[])),
        Db::new(ports.store, ports.blobs, clock),
        Principal::administrator().owner("a").unwrap(),
    );
    let body = json!({ "id": 1, "method": method, "params": params }).to_string();
    let post = Post::new(HeaderMap::new(), body.as_bytes());
    let response = post.answer(export.until(Some(Instant::now()))).await;
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
    serde_json::from_slice::<Value>(&body).unwrap()["result"].take()
}

#[tokio::test]
async fn a_high_risk_tool_is_neither_listed_nor_reached_by_any_name() {
    let listed = result_of("tools/list", json!({})).await;
    let names: Vec<_> = listed["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["slow"]);
    for name in ["shell", "call_tool", "find_tools"] {
        let call = json!({ "name": name, "arguments": { "name": "shell" } });
        let result = result_of("tools/call", call).await;
        assert_eq!(result["content"][0]["text"], format!("没有名为 {name} 的工具。"));
    }
}

#[tokio::test]
async fn a_call_that_meets_the_deadline_says_so() {
    let result = result_of("tools/call", json!({ "name": "slow" })).await;
    assert_eq!(result["isError"], true);
    assert!(result["content"][0]["text"].as_str().unwrap().contains("时限"));
}
