//! The long connection.

use std::convert::Infallible;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use prost::Message as _;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::client::Client;
use super::event;
use super::frame::{Frame, Pieces};
use crate::Inbox;
use crate::api::number;
use crate::socket::{Hangup, Socket, connect};

const DOMAINS: [&str; 3] = ["feishu.cn", "larksuite.com", "larkoffice.com"];
const USUAL_INTERVAL: Duration = Duration::from_secs(120);
const WRITE_TIME: Duration = Duration::from_secs(15);
/// After so many pings with nothing heard, the connection is dead.
const MOST_UNANSWERED: u32 = 2;

pub(super) async fn listen(client: &Client, inbox: &Inbox) -> Result<Infallible, Hangup> {
    let (mut url, config) = client.endpoint().await?;
    let scheme = if url.scheme() == "ws" { "http" } else { "https" };
    if url.set_scheme(scheme).is_err() || !client.api.trusts(&url, &DOMAINS) {
        return Err(Hangup::Again("the address to connect to is not Feishu's".into()));
    }
    let service = url.query_pairs().find(|(key, _)| key == "service_id");
    let service = service.and_then(|(_, id)| id.parse().ok()).unwrap_or(0);
    let mut socket = connect(client.api.http(), url).await?;
    tracing::info!(channel = "feishu", "connected");

    let mut interval = ping_interval(&config).unwrap_or(USUAL_INTERVAL);
    let (mut next_ping, mut unanswered, mut pieces) = (Instant::now(), 0, Pieces::default());
    loop {
        let message = tokio::select! {
            message = socket.next() => message,
            () = sleep_until(next_ping) => {
                if unanswered == MOST_UNANSWERED {
                    return Err(Hangup::Again("pings are not answered".into()));
                }
                write(&mut socket, Frame::ping(service)).await?;
                (next_ping, unanswered) = (Instant::now() + interval, unanswered + 1);
                continue;
            }
        };
        unanswered = 0;
        let frame = match message {
            Some(Ok(Message::Binary(bytes))) => Frame::decode(bytes),
            Some(Ok(Message::Close(_))) | None => {
                return Err(Hangup::Again("it was closed".into()));
            }
            Some(Ok(_)) => continue,
            Some(Err(error)) => return Err(Hangup::Again(error.to_string())),
        };
        match frame {
            Ok(pong) if pong.is_control() => {
                let config = serde_json::from_slice(&pong.payload).unwrap_or_default();
                interval = ping_interval(&config).unwrap_or(interval);
            }
            Ok(frame) => {
                if let Some(payload) = pieces.add(&frame) {
                    let code = if take(&payload, inbox).await { 200 } else { 500 };
                    write(&mut socket, frame.answered(code)).await?;
                }
            }
            Err(error) => tracing::warn!(channel = "feishu", %error, "a frame cannot be read"),
        }
    }
}

fn ping_interval(config: &Value) -> Option<Duration> {
    let seconds = number(&config["PingInterval"]).filter(|seconds| (1..=3600).contains(seconds))?;
    Some(Duration::from_secs(seconds.unsigned_abs()))
}

/// Returns whether Feishu need not send the event again.
async fn take(payload: &[u8], inbox: &Inbox) -> bool {
    let envelope = serde_json::from_slice(payload).map_err(|_| "it is not JSON");
    match envelope.and_then(|envelope| event::read(&envelope, inbox.now())) {
        Ok(Some(message)) => return inbox.enqueue(message).await.is_ok(),
        Ok(None) => {}
        Err(why) => tracing::warn!(channel = "feishu", "an event cannot be read: {why}"),
    }
    true
}

async fn write(socket: &mut Socket, frame: Frame) -> Result<(), Hangup> {
    let sent = timeout(WRITE_TIME, socket.send(Message::binary(frame.encode_to_vec()))).await;
    sent.map_err(|_| Hangup::Again("a write timed out".into()))?
        .map_err(|error| Hangup::Again(error.to_string()))
}
