//! DingTalk Stream: the same callbacks, over a connection that this side opens.

use std::convert::Infallible;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::{DOMAIN, DingTalk, errors, event, field};
use crate::json_socket::{JsonSocket, Next};
use crate::socket::{self, Hangup, Socket};
use crate::{Inbox, SendError};

const MESSAGES: &str = "/v1.0/im/bot/messages/get";
const PING_EVERY: Duration = Duration::from_secs(30);

impl DingTalk {
    pub(super) async fn stream(&self, inbox: &Inbox) -> Result<Infallible, Hangup> {
        let mut socket = JsonSocket::new(self.open().await?, PING_EVERY);
        tracing::info!("connected to DingTalk Stream");
        loop {
            match socket.next().await? {
                Next::Frame(frame) => socket.send(&answer(&frame, inbox).await?).await?,
                Next::Beat => socket.ping().await?,
                Next::Closed(code) => return Err(Hangup::Again(format!("closed with {code}"))),
            }
        }
    }

    async fn open(&self) -> Result<Socket, SendError> {
        let body = json!({
            "clientId": self.app_key,
            "clientSecret": self.app_secret.expose(),
            "subscriptions": [{ "type": "CALLBACK", "topic": MESSAGES }],
        });
        let request =
            self.api.request(Method::POST, &["v1.0", "gateway", "connections", "open"])?;
        let opened = errors::call(request.json(&body)).await.map_err(errors::of_credentials)?;
        let mut url = self.api.handed_out(field(&opened, "endpoint")?, &[DOMAIN])?;
        url.query_pairs_mut().append_pair("ticket", field(&opened, "ticket")?);
        socket::connect(self.api.http(), url).await
    }
}

async fn answer(frame: &Value, inbox: &Inbox) -> Result<Value, Hangup> {
    let data = frame["data"].as_str().unwrap_or_default();
    let acknowledgement = |code: u16, message: &str, data: &str| {
        let id = &frame["headers"]["messageId"];
        let headers = json!({ "messageId": id, "contentType": "application/json" });
        json!({ "code": code, "message": message, "headers": headers, "data": data })
    };
    match (frame["type"].as_str(), frame["headers"]["topic"].as_str()) {
        (Some("SYSTEM"), Some("ping")) => return Ok(acknowledgement(200, "OK", data)),
        (Some("SYSTEM"), Some("disconnect")) => {
            return Err(Hangup::Again("DingTalk asked for a new connection".into()));
        }
        (Some("CALLBACK"), Some(MESSAGES)) => {
            let event = serde_json::from_str(data).unwrap_or_default();
            if let Some(message) = event::parse(&event, inbox.now())
                && inbox.enqueue(message).await.is_err()
            {
                return Ok(acknowledgement(500, "not stored", "{}"));
            }
        }
        _ => {}
    }
    Ok(acknowledgement(200, "OK", r#"{"response":null}"#))
}
