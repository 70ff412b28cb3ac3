//! A stand-in for a server written for the Python XClaw: it sends `result` alone, with no media
//! type, and fails at any method but the three.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use xclaw_testkit::{Gate, Server};

pub(super) const KEY: &str = "desk-key-0123456789";

pub(super) struct Desk {
    pub state: Arc<Mutex<State>>,
    name: &'static str,
    server: Server,
}

#[derive(Default)]
pub(super) struct State {
    /// One to a page.
    pub tools: Vec<&'static str>,
    pub calls: Vec<Value>,
    /// Holds every request.
    pub gate: Option<Gate>,
}

impl Desk {
    pub(super) async fn start(name: &'static str, tools: &[&'static str]) -> Self {
        let state = Arc::new(Mutex::new(State { tools: tools.into(), ..State::default() }));
        let shared = state.clone();
        let handler = move |headers, Json(message)| answer(name, shared.clone(), headers, message);
        let moved = post(|| async { Redirect::temporary("/rpc") });
        let router = Router::new().route("/rpc", post(handler)).route("/", moved);
        Self { state, name, server: Server::start(router).await }
    }

    pub(super) fn entry(&self) -> Value {
        let headers = json!({ "Authorization": format!("Bearer {KEY}") });
        json!({ "name": self.name, "url": self.server.url(), "headers": headers, "timeout": 600 })
    }

    pub(super) fn hold(&self) -> Gate {
        self.state.lock().unwrap().gate.insert(Gate::new()).clone()
    }
}

async fn answer(
    desk: &str,
    state: Arc<Mutex<State>>,
    headers: HeaderMap,
    message: Value,
) -> Result<String, StatusCode> {
    let gate = state.lock().unwrap().gate.clone();
    if let Some(gate) = gate {
        gate.pass().await;
    }
    if headers.get("authorization").is_none_or(|given| *given != format!("Bearer {KEY}")) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let (mut state, params) = (state.lock().unwrap(), &message["params"]);
    let result = match message["method"].as_str().unwrap() {
        "initialize" => json!({ "protocolVersion": "2024-11-05", "capabilities": {} }),
        "tools/list" => {
            let page: usize = params["cursor"].as_str().map_or(0, |page| page.parse().unwrap());
            let next = (page + 1 < state.tools.len()).then(|| (page + 1).to_string());
            let tool = json!({
                "name": state.tools[page], "description": "融券余量", "inputSchema": { "type": "object" },
                "annotations": { "readOnlyHint": true },
            });
            json!({ "tools": [tool], "nextCursor": next })
        }
        "tools/call" => {
            state.calls.push(params.clone());
            let text = match params["name"].as_str().unwrap() {
                "crash" => return Err(StatusCode::BAD_GATEWAY),
                "leak" => format!("key {KEY}"),
                name => format!("{desk} ran {name}"),
            };
            json!({ "content": [{ "type": "text", "text": text }], "isError": false })
        }
        _ => return Err(StatusCode::INTERNAL_SERVER_ERROR),
    };
    Ok(json!({ "result": result }).to_string())
}
