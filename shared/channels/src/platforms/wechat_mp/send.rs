//! The customer-service API.

use std::time::Duration;

use async_trait::async_trait;
use jiff::SignedDuration;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use xclaw_core::db::DbError;
use xclaw_core::{OwnerId, Secret};

use super::WeChat;
use crate::api::{self, Api};
use crate::platforms::wx::TEXT_BYTES;
use crate::platforms::wx::client::{Account, Client};
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending};

/// Error 48001: the account lacks the API that was called.
pub(super) const NO_SUCH_RIGHT: SendError = SendError::Unsupported;
/// An account may have been verified since.
const ASK_AGAIN_AFTER: SignedDuration = SignedDuration::from_hours(24);
const REPLIES: u32 = 5;

pub(super) struct App {
    pub id: String,
    pub secret: Secret,
}

impl Account for App {
    const ROOT: &'static [&'static str] = &["cgi-bin"];

    /// The older `token` call would retire the token of every other process.
    fn token_request(&self, api: &Api) -> Result<RequestBuilder, SendError> {
        let (id, secret) = (&self.id, self.secret.expose());
        let body = json!({ "grant_type": "client_credential", "appid": id, "secret": secret });
        Ok(api.request(Method::POST, &["cgi-bin", "stable_token"])?.json(&body))
    }

    fn error(code: i64, said: String) -> SendError {
        match code {
            40001 => SendError::Token(said),
            45011 => SendError::passing(said),
            40164 => SendError::address_not_allowed(&said),
            43004 | 45015 | 45047 | 48002 => SendError::Closed(said),
            48001 => NO_SUCH_RIGHT,
            _ => SendError::Refused(said),
        }
    }
}

pub(super) async fn show_typing(client: &Client<App>, to: &OwnerId) -> Result<(), SendError> {
    let body = json!({ "touser": to.id(), "command": "Typing" });
    client.post(&["message", "custom", "typing"], &body).await.map(drop)
}

#[async_trait]
impl Sender for WeChat {
    fn dialect(&self) -> Dialect {
        Dialect { markup: Markup::Plain, limit: TEXT_BYTES, size: str::len }
    }

    fn limits(&self, _: bool) -> Limits {
        Limits { replies: Some(REPLIES), rate: (10, Duration::from_secs(1)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let client = self.client.as_ref().ok_or_else(passive_only)?;
        if self.is_still_denied(client, sending).await.map_err(store_failed)? {
            return Err(passive_only());
        }
        // A newer message may have renewed the allowance, but then this is not the place to spend it.
        if sending.origin.is_some() && sending.number > REPLIES {
            return Err(SendError::Closed(format!("one message allows {REPLIES} replies")));
        }
        let (kind, content) = match payload {
            Payload::Text(text) => ("text", json!({ "content": text })),
            Payload::Image { name, content } => {
                ("image", json!({ "media_id": client.upload("image", name, content).await? }))
            }
            Payload::File { .. } => return Err(SendError::Unsupported),
        };
        let body = json!({ "touser": sending.to.id(), "msgtype": kind, kind: content });
        match client.post(&["message", "custom", "send"], &body).await {
            Err(NO_SUCH_RIGHT) => {
                tracing::warn!(
                    "the account lacks the customer-service API (error 48001), so replies are \
                     passive from now on; set `wechat_mp_passive` to say so"
                );
                self.remember(sending.db, true).await.map_err(store_failed)?;
                Err(passive_only())
            }
            outcome => confirm(&outcome?),
        }
    }
}

impl WeChat {
    /// Asks with the typing status, since forgetting the denial would leave a message unanswered.
    async fn is_still_denied(
        &self,
        client: &Client<App>,
        sending: &Sending<'_>,
    ) -> Result<bool, DbError> {
        let Some(since) = self.denied_at(sending.db).await? else { return Ok(false) };
        if sending.db.clock().now().duration_since(since) < ASK_AGAIN_AFTER {
            return Ok(true);
        }
        let denied = show_typing(client, sending.to).await.is_err();
        self.remember(sending.db, denied).await?;
        Ok(denied)
    }
}

/// WeChat may leave the code out of a success, and has no key by which to drop a second try.
fn confirm(reply: &Value) -> Result<(), SendError> {
    if *reply == json!({}) || reply["errmsg"] == "ok" {
        return Ok(());
    }
    api::confirm(reply, "errcode")
}

fn passive_only() -> SendError {
    SendError::Closed("this account can only reply passively".into())
}

fn store_failed(error: DbError) -> SendError {
    SendError::passing(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_success_needs_no_code_but_a_strangers_json_is_none() {
        for reply in [json!({ "errcode": 0 }), json!({ "errmsg": "ok" }), json!({})] {
            assert!(confirm(&reply).is_ok(), "{reply}");
        }
        assert!(confirm(&json!({ "status": "degraded" })).is_err());
    }
}
