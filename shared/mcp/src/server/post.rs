//! One POST to `/mcp`. The SDK answers it, with no session; this adds what the SDK refuses, which
//! is the batches of 2025-03-26 and the loose requests that the Python XClaw took.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rmcp::model::ErrorCode;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};

use super::Export;

const MOST_IN_BATCH: usize = 20;
const EVENT_STREAM: &str = "text/event-stream";

/// A request whose sender has been admitted.
pub struct Post {
    headers: HeaderMap,
    /// Whether the sender takes only JSON. It then expects status 200 and a body, whatever happens.
    plain: bool,
    body: Result<Messages, (ErrorCode, String)>,
}

enum Messages {
    One(Value),
    Batch(Vec<Value>),
}

impl Post {
    pub fn new(mut headers: HeaderMap, body: &[u8]) -> Self {
        let takes_events =
            |value: &HeaderValue| value.to_str().is_ok_and(|it| it.contains(EVENT_STREAM));
        let plain = !headers.get_all(header::ACCEPT).iter().any(takes_events);
        for (name, value) in [
            (header::ACCEPT, "application/json, text/event-stream"),
            (header::CONTENT_TYPE, "application/json"),
            // The real one has been judged by the API's rules.
            (header::HOST, "localhost"),
        ] {
            headers.insert(name, HeaderValue::from_static(value));
        }
        let body = match serde_json::from_slice(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body))
        {
            Ok(Value::Array(all)) if (1..=MOST_IN_BATCH).contains(&all.len()) => {
                Ok(Messages::Batch(all))
            }
            Ok(Value::Array(_)) => Err((
                ErrorCode::INVALID_REQUEST,
                format!("A batch holds 1 to {MOST_IN_BATCH} messages"),
            )),
            Ok(one) => Ok(Messages::One(one)),
            Err(why) => Err((ErrorCode::PARSE_ERROR, format!("The body is not valid JSON: {why}"))),
        };
        Self { headers, plain, body }
    }

    /// How many tools it asks to run.
    pub fn calls(&self) -> usize {
        let messages = match &self.body {
            Ok(Messages::One(one)) => std::slice::from_ref(one),
            Ok(Messages::Batch(all)) => all.as_slice(),
            Err(_) => &[],
        };
        messages.iter().filter(|message| message["method"] == "tools/call").count()
    }

    pub async fn answer(self, export: Export) -> Response {
        let Self { headers, plain, body } = self;
        let (status, reply) = match body {
            Ok(Messages::One(message)) => exchange(&export, &headers, message).await,
            Ok(Messages::Batch(messages)) => {
                let mut replies = Vec::new();
                for message in messages {
                    replies.extend(exchange(&export, &headers, message).await.1);
                }
                (StatusCode::OK, (!replies.is_empty()).then_some(replies.into()))
            }
            Err((code, why)) => (StatusCode::BAD_REQUEST, Some(refusal(&Value::Null, code, &why))),
        };
        match reply {
            _ if plain => Json(reply.unwrap_or(json!({ "jsonrpc": "2.0" }))).into_response(),
            Some(reply) => (status, Json(reply)).into_response(),
            None => StatusCode::ACCEPTED.into_response(),
        }
    }
}

/// The status and the reply, of which a notification has none.
async fn exchange(
    export: &Export,
    headers: &HeaderMap,
    mut message: Value,
) -> (StatusCode, Option<Value>) {
    complete(&mut message);
    let mut request = Request::new(Body::from(message.to_string()));
    (*request.method_mut(), *request.headers_mut()) = (Method::POST, headers.clone());
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let (export, sessions) = (export.clone(), Arc::new(NeverSessionManager::default()));
    let service = StreamableHttpService::new(move || Ok(export.clone()), sessions, config);
    let response = service.handle(request).await;

    let status = response.status();
    let body = to_bytes(Body::new(response.into_body()), usize::MAX).await.unwrap_or_default();
    let reply = (status != StatusCode::ACCEPTED).then(|| {
        serde_json::from_slice(&body).unwrap_or_else(|_| {
            refusal(&message["id"], ErrorCode::INVALID_REQUEST, &String::from_utf8_lossy(&body))
        })
    });
    (status, reply)
}

/// Fills in what the Python XClaw did not insist on.
fn complete(message: &mut Value) {
    let Some(fields) = message.as_object_mut() else { return };
    fields.retain(|_, value| !value.is_null());
    fields.entry("jsonrpc").or_insert("2.0".into());
    let greets = fields.get("method").is_some_and(|method| method == "initialize");
    if greets && let Value::Object(params) = fields.entry("params").or_insert(json!({})) {
        params.entry("protocolVersion").or_insert("2024-11-05".into());
        params.entry("capabilities").or_insert(json!({}));
        if let Value::Object(client) = params.entry("clientInfo").or_insert(json!({})) {
            client.entry("name").or_insert("".into());
            client.entry("version").or_insert("".into());
        }
    }
    if let Some(Value::Object(params)) = fields.get_mut("params") {
        params.retain(|_, value| !value.is_null());
    }
}

fn refusal(id: &Value, code: ErrorCode, why: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": why } })
}
