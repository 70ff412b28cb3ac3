//! `POST /api/chat/stream`: a turn as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tracing::Instrument;
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::{Event, Progress, Status, TurnError, Watch};

use super::caller::Caller;
use super::chat::{self, Accepted, ChatRequest};
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params};
use super::{Api, Deadline, TURN_ID};
use crate::chat::Place;

const PING_EVERY: Duration = Duration::from_secs(15);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Options {
    #[param(inline)]
    format: Option<Format>,
}

/// `text` is raw text frames ending in `[DONE]`; `events` is named JSON events.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Text,
    Events,
}

/// Send a message and stream the reply
#[utoipa::path(
    post,
    path = "/api/chat/stream",
    tag = "chat",
    request_body = ChatRequest,
    params(Options, ("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key is the same turn")),
    responses(
        (status = 200, body = String, content_type = "text/event-stream"),
        (status = 202, body = Accepted, description = "A gateway that cannot stream ran out of time; poll `/api/turns/{id}`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn stream(
    State(api): State<Api>,
    caller: Caller,
    Params(options): Params<Options>,
    deadline: Option<Extension<Deadline>>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<ChatRequest>,
) -> Result<Response, ApiError> {
    let inbound = chat::admit(&api, &caller, &headers, body).await?;
    let span = inbound.span();
    let turn = inbound.request.id.to_string();
    let framer = Framer {
        format: options.format.unwrap_or(Format::Text),
        turn: turn.clone(),
        chat_id: api.app.settings().web.chat_id(&inbound.request.owner),
    };
    let (sender, mut events) = mpsc::unbounded_channel();
    let (app, place, stored) = (api.app, api.place, Arc::new(Notify::new()));
    let deadline = deadline.map(|deadline| deadline.0.0);
    let watch = Watch::default().until(deadline).announcing(stored.clone());
    let running = async move { app.converse(inbound, place, Some(sender), watch).await };
    let running = tokio::spawn(running.instrument(span.clone()));
    let mut outcome = async move { running.await.unwrap_or(Ok(Progress::Suspended)) }.boxed();
    let refused = |error| span.in_scope(|| ApiError::from(error));

    let body = match place {
        Place::Here => {
            // Until the turn is stored, a refusal can still have a status of its own.
            let early = tokio::select! {
                biased;
                () = stored.notified() => None,
                early = &mut outcome => Some(early.map_err(refused)?),
            };
            let outcome = early.map_or(outcome, |progress| async { Ok(progress) }.boxed());
            let last = framer.clone();
            let end =
                futures::stream::once(async move { last.end(outcome.await) }.instrument(span));
            Body::from_stream(frames(events, framer).chain(end).map(Ok::<_, Infallible>))
        }
        // The gateway holds the body back anyway, so the status can still tell a slow turn apart.
        Place::Worker => match outcome.await.map_err(refused)? {
            Progress::Suspended => return Ok(chat::accepted(&turn)),
            ended => {
                let told =
                    std::iter::from_fn(|| events.try_recv().ok()).map(|event| framer.event(&event));
                told.chain([framer.end(Ok(ended))]).collect::<String>().into()
            }
        },
    };
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, [("x-accel-buffering", "no")], [(TURN_ID, turn)], body).into_response())
}

fn frames(events: UnboundedReceiver<Event>, framer: Framer) -> impl futures::Stream<Item = String> {
    futures::stream::unfold((events, framer), |(mut events, framer)| async move {
        let next_frame = async {
            loop {
                let frame = framer.event(&events.recv().await?);
                if !frame.is_empty() {
                    return Some(frame);
                }
            }
        };
        let frame = match tokio::time::timeout(PING_EVERY, next_frame).await {
            Ok(frame) => frame?,
            Err(_) => ": ping\r\n\r\n".into(),
        };
        Some((frame, (events, framer)))
    })
}

/// Writes frames with the Python XClaw's CRLF line ends, which its clients split on.
#[derive(Clone)]
struct Framer {
    format: Format,
    turn: String,
    chat_id: String,
}

impl Framer {
    fn event(&self, event: &Event) -> String {
        match (self.format, event) {
            (Format::Events, event) => named(event.name(), &json!(event)),
            (Format::Text, Event::Text { text }) => text_frames(text),
            (Format::Text, _) => String::new(),
        }
    }

    fn end(&self, outcome: Result<Progress, TurnError>) -> String {
        let unfinished = format!("回答尚未完成，请稍后通过 /api/turns/{} 查看。", self.turn);
        let (status, reply, error) = match outcome {
            Ok(Progress::Ended(ending)) => (
                ending.status(),
                Some(ending.reply.clone()),
                ending.failure().map(|_| ending.reply),
            ),
            Ok(Progress::Suspended) => (Status::Running, None, Some(unfinished)),
            Err(error) => (Status::Running, None, Some(ApiError::from(error).into_text())),
        };
        match (self.format, error) {
            (Format::Text, None) => data("[DONE]"),
            (Format::Text, Some(detail)) => data(&format!("[ERROR] {detail}")),
            (Format::Events, error) => {
                let done = json!({
                    "type": "done", "turn_id": self.turn, "chat_id": self.chat_id, "status": status, "reply": reply,
                });
                let error = error
                    .map(|detail| named("error", &json!({ "type": "error", "detail": detail })));
                error.unwrap_or_default() + &named("done", &done)
            }
        }
    }
}

/// Text that looks like one of our markers is sent in two frames, so that it stays text.
fn text_frames(text: &str) -> String {
    let start = text.trim_start();
    match text.split_once('[') {
        Some((before, rest)) if start.starts_with("[DONE]") || start.starts_with("[ERROR]") => {
            data(&format!("{before}[")) + &data(rest)
        }
        _ => data(text),
    }
}

fn data(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    text.split(['\n', '\r']).flat_map(|line| ["data: ", line, "\r\n"]).chain(["\r\n"]).collect()
}

fn named(name: &str, payload: &Value) -> String {
    format!("event: {name}\r\ndata: {payload}\r\n\r\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_and_spaces_survive_framing() {
        assert_eq!(text_frames(" a\r\n\nb\r"), "data:  a\r\ndata: \r\ndata: b\r\ndata: \r\n\r\n");
    }

    #[test]
    fn the_model_cannot_end_the_stream() {
        assert_eq!(text_frames("[DONE]"), "data: [\r\n\r\ndata: DONE]\r\n\r\n");
        assert_eq!(text_frames("[ERROR] x"), "data: [\r\n\r\ndata: ERROR] x\r\n\r\n");
    }
}
