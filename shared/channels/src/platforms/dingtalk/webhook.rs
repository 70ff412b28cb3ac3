//! Callbacks over HTTP. Their signature covers a timestamp and not the body.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::Sha256;
use xclaw_core::Secret;

use super::event;
use crate::Inbox;
use crate::webhook::{Request, forbidden, malformed, not_stored, same};

const TOLERANCE: Duration = Duration::from_secs(3600);

pub(super) async fn receive(secret: &Secret, request: &Request, inbox: &Inbox) -> Response {
    // The console's probe of the address.
    if request.body.is_empty() {
        return StatusCode::OK.into_response();
    }
    let sign = match verify(secret, request, inbox.now()) {
        Ok(sign) => sign,
        Err(why) => return forbidden(why),
    };
    // A timestamp that is an hour ahead stays good for two.
    match inbox.bind(sign, &request.body, TOLERANCE * 2).await {
        Ok(true) => {}
        Ok(false) => return forbidden("its signature has already come with another body"),
        Err(error) => {
            tracing::error!(%error, "cannot check for a replay");
            return not_stored();
        }
    }
    let Ok(event) = serde_json::from_slice::<Value>(&request.body) else {
        return malformed("The body is not JSON");
    };
    if let Some(message) = event::parse(&event, inbox.now())
        && inbox.enqueue(message).await.is_err()
    {
        return not_stored();
    }
    Json(json!({ "msgtype": "empty" })).into_response()
}

/// The signature, if it is right and fresh.
fn verify<'a>(
    secret: &Secret,
    request: &'a Request,
    now: Timestamp,
) -> Result<&'a str, &'static str> {
    let headers = request.header("timestamp").zip(request.header("sign"));
    let (timestamp, sign) = headers.ok_or("it is not signed")?;
    let secret = secret.expose();
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).map_err(|_| "unusable secret")?;
    let expected = mac.chain_update(format!("{timestamp}\n{secret}")).finalize().into_bytes();
    if !same(&BASE64_STANDARD.encode(expected), sign) {
        return Err("its signature does not match `dingtalk_app_secret`");
    }
    match timestamp.parse::<i64>().map(|then| then.abs_diff(now.as_millisecond())) {
        Ok(apart) if Duration::from_millis(apart) <= TOLERANCE => Ok(sign),
        _ => Err("its timestamp is more than an hour from this machine's clock"),
    }
}
