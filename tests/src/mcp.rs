//! The official MCP programs, which `tests/run` provides. Without them each of these is `None`.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::market::MOUTAI_PRICE;
use crate::product::finish;

fn python(program: &str) -> Option<Command> {
    let mut python = Command::new(std::env::var_os("TEST_MCP_PYTHON")?);
    python.args(["-c", program]).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    Some(python)
}

/// The Python SDK's server, and its URL.
pub async fn official_server() -> Option<(Child, String)> {
    let mut child = python(include_str!("../peers/mcp_server.py"))?.spawn().unwrap();
    let url = BufReader::new(child.stdout.as_mut().unwrap()).lines().next_line().await;
    Some((child, url.unwrap().expect("the server ended")))
}

/// The entry of `mcp_servers` for the reference server, over stdio.
pub fn everything() -> Option<Value> {
    let command = std::env::var("TEST_MCP_EVERYTHING").ok()?;
    let env = json!({ "PATH": std::env::var("PATH").unwrap() });
    Some(json!({ "name": "everything", "command": command, "args": ["stdio"], "env": env }))
}

/// Has the Python SDK's client list and call our tools at `place`, in both generations.
pub async fn check_with_official_client(mut place: Value) {
    place["calls"] = json!([
        ["stock_quote", { "symbol": "600519" }],
        ["watchlist_manage", { "action": "add", "symbol": "600519" }],
        ["watchlist_manage", { "action": "list" }],
        ["stock_quote", { "code": 1 }],
    ]);
    for (mode, version) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
        let Some(mut client) = python(include_str!("../peers/mcp_client.py")) else { return };
        place["mode"] = mode.into();
        let ran =
            finish(client.arg(place.to_string()).stderr(Stdio::piped()).spawn().unwrap()).await;
        assert!(ran.ok, "{}", ran.stderr);

        let seen: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(seen["version"], version);
        assert!(seen["tools"].as_array().unwrap().contains(&json!("stock_quote")));
        let results = &seen["results"];
        assert_eq!(results[0]["structuredContent"]["price"].to_string(), MOUTAI_PRICE.to_string());
        assert_eq!(results[2]["structuredContent"]["items"][0]["symbol"], "600519.SH");
        assert_eq!([&results[0]["isError"], &results[3]["isError"]], [false, true]);
    }
}
