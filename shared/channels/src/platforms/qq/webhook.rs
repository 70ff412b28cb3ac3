//! Events over HTTP, signed with a key that comes from the app's secret.

use axum::Json;
use axum::response::{IntoResponse, Response};
use ed25519_dalek::{Signature, Signer, SigningKey};
use serde_json::{Value, json};
use xclaw_core::Secret;

use super::event;
use crate::Inbox;
use crate::webhook::{Request, forbidden, malformed};

const SIGNATURE: &str = "x-signature-ed25519";
const TIMESTAMP: &str = "x-signature-timestamp";

pub(super) fn key(secret: &Secret) -> SigningKey {
    let mut bytes = secret.expose().bytes().cycle();
    SigningKey::from_bytes(&std::array::from_fn(|_| bytes.next().unwrap_or_default()))
}

pub(super) async fn receive(key: &SigningKey, request: &Request, inbox: &Inbox) -> Response {
    let signed = request.headers.contains_key(SIGNATURE);
    if signed && verify(key, request).is_none() {
        return forbidden("its signature does not match `qq_app_secret`");
    }
    let envelope = serde_json::from_slice::<Value>(&request.body).unwrap_or_default();
    let answer = match envelope["op"].as_u64() {
        // QQ's documentation shows the handshake unsigned.
        Some(13) => return handshake(key, &envelope["d"]),
        _ if !signed => return forbidden("it is not signed"),
        _ if !envelope.is_object() => return malformed("The body is not a JSON object"),
        Some(1) => json!({ "op": 11, "d": envelope["d"] }),
        _ => {
            let again = match event::parse(&envelope, inbox.now()) {
                Some(message) => inbox.enqueue(message).await.is_err(),
                None => false,
            };
            json!({ "op": 12, "d": u8::from(again) })
        }
    };
    Json(answer).into_response()
}

fn verify(key: &SigningKey, request: &Request) -> Option<()> {
    let signature = Signature::from_slice(&hex::decode(request.header(SIGNATURE)?).ok()?).ok()?;
    let signed = [request.header(TIMESTAMP)?.as_bytes(), &request.body].concat();
    key.verify_strict(&signed, &signature).ok()
}

/// The answer is made just like an event's signature, and anyone may ask for it. So nothing is
/// signed that has a brace in it, which every event has.
fn handshake(key: &SigningKey, asked: &Value) -> Response {
    let part = |name: &str, allowed: fn(&u8) -> bool| {
        let fits =
            |text: &&str| (1..=64).contains(&text.len()) && text.as_bytes().iter().all(allowed);
        asked[name].as_str().filter(fits)
    };
    let time = part("event_ts", u8::is_ascii_digit);
    let token = part("plain_token", |c| c.is_ascii_alphanumeric() || b"-_+/=".contains(c));
    let Some((time, token)) = time.zip(token) else {
        return forbidden("its handshake is not a time and a short token");
    };
    let signature = hex::encode(key.sign(format!("{time}{token}").as_bytes()).to_bytes());
    Json(json!({ "plain_token": token, "signature": signature })).into_response()
}
