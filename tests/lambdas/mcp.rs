//! The `mcp` function.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::mcp::check_with_official_client;
use xclaw_testkit::model::ModelServer;

use crate::deployment::{Deployment, Storage, TOKEN};

on_both!(the_official_client_lists_and_calls_the_tools);

async fn the_official_client_lists_and_calls_the_tools(storage: Storage) {
    let (model, on) =
        (ModelServer::scripted(vec![]).await, ("MCP_SERVER_ENABLED".into(), "true".into()));
    let Some(mut lambdas) = Deployment::prepare_with(storage, model, &[on]).await else { return };
    lambdas.attach("mcp");

    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    let stranger = lambdas.anonymous(Method::POST, "/mcp").json(&ping).send().await.unwrap();
    assert_eq!(stranger.status(), 401);
    check_with_official_client(json!({ "url": lambdas.url() + "/mcp", "token": TOKEN })).await;
}
