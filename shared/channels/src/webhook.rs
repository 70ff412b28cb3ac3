//! The webhook routes, which the local server and the Lambdas share.

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use subtle::ConstantTimeEq;
use tracing::Instrument;
use xclaw_core::limits::BODY_BYTES;

use crate::{Channels, Inbox};

/// A GET or a POST whose body is within the limit.
pub(crate) struct Request {
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Bytes,
    query: String,
}

impl Request {
    /// Percent-decoded once. A `+` reads as a space.
    pub(crate) fn query(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// Compares signatures in constant time.
pub(crate) fn same(expected: &str, given: &str) -> bool {
    expected.as_bytes().ct_eq(given.as_bytes()).into()
}

/// The answer to a request that is not the platform's. Only the log says `why`, so that a stranger
/// cannot tell bad padding from a wrong token.
pub(crate) fn forbidden(why: &str) -> Response {
    tracing::warn!("a webhook request was refused: {why}");
    refusal(StatusCode::FORBIDDEN, "The request could not be verified")
}

/// The answer to a request that cannot be read, where saying so gives nothing away.
pub(crate) fn malformed(why: &str) -> Response {
    tracing::warn!("a webhook request was refused: {why}");
    refusal(StatusCode::BAD_REQUEST, why)
}

/// The answer that makes most platforms send the message again.
pub(crate) fn not_stored() -> Response {
    refusal(StatusCode::SERVICE_UNAVAILABLE, "The message could not be stored; send it again")
}

fn refusal(status: StatusCode, detail: &str) -> Response {
    (status, axum::Json(serde_json::json!({ "detail": detail }))).into_response()
}

impl Channels {
    /// `/webhook/NAME`, for each platform.
    pub fn router(&self, inbox: Inbox) -> Router {
        Router::new()
            .route("/webhook/{name}", get(receive).post(receive))
            .with_state((self.clone(), inbox))
    }
}

async fn receive(
    State((channels, inbox)): State<(Channels, Inbox)>,
    Path(name): Path<String>,
    request: axum::extract::Request,
) -> Response {
    let channel = match channels.get(&name) {
        Some(channel) if !channel.uses_socket() => channel,
        _ if channels.knows(&name) => {
            let why = format!("This webhook is off. It needs `{name}_enabled`, in webhook mode");
            return refusal(StatusCode::SERVICE_UNAVAILABLE, &why);
        }
        _ => return refusal(StatusCode::NOT_FOUND, "Not Found"),
    };
    let (parts, body) = request.into_parts();
    let Ok(body) = to_bytes(body, BODY_BYTES).await else {
        let why = format!("The body is larger than {} MiB", BODY_BYTES >> 20);
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, &why);
    };
    let query = parts.uri.query().unwrap_or_default().to_owned();
    let request = Request { method: parts.method, headers: parts.headers, body, query };
    let span = tracing::error_span!("webhook", channel = name);
    channel.platform.receive(&request, &inbox).instrument(span).await
}
