//! A stand-in for a model provider. It speaks the Messages, Chat Completions and Responses formats,
//! shares no code with our clients, and refuses what real providers refuse.
//!
//! It remembers nothing about a conversation: what it must recognise later, it writes into the
//! signatures and ids that it hands out.

mod answer;
mod chat;
mod images;
mod messages;
mod responses;
mod seen;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::Server;
pub use answer::Answer;
use answer::Outcome;
pub use seen::{Format, Role, Seen, SeenCall, SeenMessage, SeenResult};

/// The only key that the stand-in accepts.
pub const KEY: &str = "sk-stand-in-0123456789abcdef";

/// Stops listening when dropped.
pub struct ModelServer {
    server: Server,
    shared: Arc<Shared>,
}

type Answerer = dyn Fn(&Seen) -> Result<Answer, String> + Send + Sync;

struct Shared {
    answer: Box<Answerer>,
    logging: AtomicBool,
    requests: Mutex<Vec<Seen>>,
    refusals: Mutex<Vec<String>>,
}

impl ModelServer {
    pub const KEY: &str = KEY;

    /// Asks `answer` about every request that breaks no rule.
    pub async fn start(answer: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        Self::serve(Box::new(move |seen| Ok(answer(seen)))).await
    }

    /// Gives `answers` in order. A request after the last one is refused.
    pub async fn scripted(answers: Vec<Answer>) -> Self {
        let script = Mutex::new(VecDeque::from(answers));
        let next = move |_: &Seen| {
            script.lock().unwrap().pop_front().ok_or_else(|| "the script has run out".to_owned())
        };
        Self::serve(Box::new(next)).await
    }

    async fn serve(answer: Box<Answerer>) -> Self {
        let shared = Arc::new(Shared {
            answer,
            logging: AtomicBool::new(true),
            requests: Mutex::default(),
            refusals: Mutex::default(),
        });
        let router = Router::new()
            .fallback(axum::routing::post(handle))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        Self { server: Server::start(router).await, shared }
    }

    /// Keeps no [`requests`](Self::requests), so that a long benchmark does not grow.
    #[must_use]
    pub fn without_log(self) -> Self {
        self.shared.logging.store(false, Ordering::Relaxed);
        self
    }

    /// The `base_url` for any format.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// The requests that broke no rule, oldest first.
    pub fn requests(&self) -> Vec<Seen> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// Why each of the other requests was refused. An error that a test asked for is not among them.
    pub fn refusals(&self) -> Vec<String> {
        self.shared.refusals.lock().unwrap().clone()
    }
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let refuse = |format, status, code: &str, why: String| {
        let response = error(format, status, code, &why);
        shared.refusals.lock().unwrap().push(why);
        response
    };
    let Some(format) = Format::of(uri.path()) else {
        return refuse(Format::Chat, StatusCode::NOT_FOUND, "not_found", format!("no route {uri}"));
    };
    let key = key(format, &headers);
    if key != KEY {
        // Some providers do echo the key.
        let why = format!("the key {key} is not known here");
        return refuse(format, StatusCode::UNAUTHORIZED, "authentication_error", why);
    }
    let answered = Seen::read(format, uri.path(), headers, &body).and_then(|seen| {
        if shared.logging.load(Ordering::Relaxed) {
            shared.requests.lock().unwrap().push(seen.clone());
        }
        Ok(((shared.answer)(&seen)?, seen))
    });
    match answered {
        Ok((answer, seen)) => respond(answer, &seen).await,
        Err(why) => refuse(format, StatusCode::BAD_REQUEST, "invalid_request_error", why),
    }
}

fn key(format: Format, headers: &HeaderMap) -> &str {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let own = header("x-api-key").filter(|_| format == Format::Messages);
    own.or_else(|| header("authorization")?.strip_prefix("Bearer ")).unwrap_or_default()
}

async fn respond(answer: Answer, seen: &Seen) -> Response {
    if let Some(gate) = &answer.held {
        gate.pass().await;
    }
    let mut response = match answer.outcome {
        Outcome::Reply(reply) => {
            let events = match seen.format {
                Format::Messages => messages::write(&reply, seen),
                Format::Chat => chat::write(&reply, seen),
                Format::Responses => responses::write(&reply, seen),
            };
            events.send(reply.pace)
        }
        Outcome::Error(status, body) => {
            (status, [("content-type", "application/json")], body).into_response()
        }
        Outcome::Overflow => {
            let (code, why) = match seen.format {
                Format::Messages => ("invalid_request_error", "prompt is too long"),
                Format::Chat | Format::Responses => ("context_length_exceeded", "too many tokens"),
            };
            error(seen.format, StatusCode::BAD_REQUEST, code, why)
        }
    };
    response.headers_mut().extend(answer.headers);
    response
}

fn error(format: Format, status: StatusCode, code: &str, message: &str) -> Response {
    let body = match format {
        Format::Messages => json!({"type": "error", "error": {"type": code, "message": message}}),
        Format::Chat | Format::Responses => json!({"error": {
            "type": "invalid_request_error", "code": code, "message": message, "param": null,
        }}),
    };
    (status, axum::Json(body)).into_response()
}

/// `Ok` if the rule holds, and otherwise the reason for a refusal.
fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn string<'a>(object: &'a Value, key: &str) -> Result<&'a str, String> {
    object[key].as_str().ok_or_else(|| format!("`{key}` must be a string"))
}

/// An array that may be left out, but may not be empty.
fn list<'a>(object: &'a Value, key: &str) -> Result<&'a [Value], String> {
    match object.get(key) {
        None => Ok(&[]),
        Some(Value::Array(items)) if !items.is_empty() => Ok(items),
        Some(_) => Err(format!("`{key}` must be an array that is not empty")),
    }
}

/// Content that is a string, or a list of text parts of the type `kind`.
fn text_of(content: &Value, kind: &str) -> Result<String, String> {
    match content {
        Value::String(text) => Ok(text.clone()),
        Value::Array(parts) if parts.iter().all(|part| part["type"] == kind) => {
            parts.iter().map(|part| string(part, "text")).collect()
        }
        _ => Err(format!("content must be a string or a list of `{kind}` parts")),
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Unique among all stand-ins of this process.
fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
