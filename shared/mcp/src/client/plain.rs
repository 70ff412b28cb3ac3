//! Servers written for the Python XClaw, which answer three methods with `{"result": …}` and
//! often nothing else that the protocol demands: no `jsonrpc`, `id`, `serverInfo` or media type.

use std::sync::atomic::{AtomicU32, Ordering};

use reqwest::Client;
use reqwest::header::ACCEPT;
use serde_json::{Value, json};
use url::Url;
use xclaw_core::http::{HttpError, read_body};
use xclaw_core::text;

use super::connection::Fault;

pub(super) struct Plain {
    client: Client,
    url: Url,
    next_id: AtomicU32,
}

impl Plain {
    pub(super) async fn greet(client: Client, url: Url) -> Result<Self, Fault> {
        let plain = Self { client, url, next_id: 1.into() };
        let params = json!({
            "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": crate::identity(),
        });
        plain.request("initialize", params).await?;
        Ok(plain)
    }

    pub(super) async fn request(&self, method: &str, params: Value) -> Result<Value, Fault> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let request = self.client.post(self.url.clone()).json(&message);
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        let response = request.send().await.map_err(HttpError::from)?;
        if !response.status().is_success() {
            return Err(Fault::Status(response.status()));
        }
        let body = read_body(response).await?;
        let reply = text::decode(&body).and_then(|body| serde_json::from_str(&body).ok());
        let reply: Value = reply.unwrap_or_default();
        match (&reply["error"], &reply["result"]) {
            (Value::Null, Value::Null) => {
                Err(Fault::Other(format!("its answer to {method} is not JSON-RPC")))
            }
            (Value::Null, result) => Ok(result.clone()),
            (error, _) => Err(Fault::Refused(
                error["message"].as_str().map_or_else(|| error.to_string(), String::from),
            )),
        }
    }
}
