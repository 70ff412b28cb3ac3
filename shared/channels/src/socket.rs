//! Long connections, for a machine that the platforms cannot reach.

use std::time::Duration;

use reqwest::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use reqwest::{Method, StatusCode, Upgraded};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;
use xclaw_core::http::Http;
use xclaw_core::limits::REPLY_BYTES;

use crate::{Channel, Inbox, SendError};

const CONNECT_TIME: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// A connection that lasted this long worked, so the pauses start over.
const STEADY: Duration = Duration::from_secs(60);

pub(crate) type Socket = WebSocketStream<Upgraded>;

/// Why a connection ended.
#[derive(Debug)]
pub(crate) enum Hangup {
    /// Connect again, after a pause that grows while connections keep failing.
    Again(String),
    /// Connecting again cannot help.
    Final(String),
}

impl From<SendError> for Hangup {
    fn from(error: SendError) -> Self {
        Self::Again(error.to_string())
    }
}

/// Opens a `ws:` or `wss:` address, with the same TLS and proxy as any other call.
pub(crate) async fn connect(http: &Http, mut url: Url) -> Result<Socket, SendError> {
    let scheme = if matches!(url.scheme(), "ws" | "http") { "http" } else { "https" };
    url.set_scheme(scheme)
        .map_err(|()| SendError::Refused("the address is no WebSocket's".into()))?;
    let key = generate_key();
    let request = http
        .for_upgrades()
        .request(Method::GET, url)?
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, "13")
        .header(SEC_WEBSOCKET_KEY, &key);
    let response = timeout(CONNECT_TIME, request.send())
        .await
        .map_err(|_| SendError::passing("timed out"))??;
    let accepted = response.headers().get(SEC_WEBSOCKET_ACCEPT);
    if response.status() != StatusCode::SWITCHING_PROTOCOLS
        || accepted.is_none_or(|accepted| *accepted != derive_accept_key(key.as_bytes()))
    {
        return Err(SendError::passing(format!("the upgrade got HTTP {}", response.status())));
    }
    let config = WebSocketConfig::default().max_message_size(Some(REPLY_BYTES));
    Ok(WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, Some(config))
        .await)
}

/// Keeps `channel` connected. Returns only when that is hopeless.
pub(crate) async fn stay_connected(channel: &Channel, inbox: &Inbox) {
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let hangup = channel.platform.listen(inbox).await;
        if began.elapsed() >= STEADY {
            pause = FIRST_PAUSE;
        }
        match hangup {
            Hangup::Again(why) => {
                tracing::warn!(channel = channel.name(), "connecting again: {why}")
            }
            Hangup::Final(why) => {
                return tracing::error!(
                    channel = channel.name(),
                    "the connection is given up: {why}"
                );
            }
        }
        tokio::time::sleep(pause.mul_f64(0.75 + fastrand::f64() / 2.0)).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
