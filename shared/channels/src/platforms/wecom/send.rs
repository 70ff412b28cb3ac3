//! Messages to a member.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder};
use serde_json::json;
use xclaw_core::Secret;

use super::WeCom;
use crate::api::{self, Api};
use crate::platforms::wx::TEXT_BYTES;
use crate::platforms::wx::client::Account;
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending};

/// Within both 30 a minute and 1000 an hour, beyond which WeCom drops messages and reports success.
const RATE: (usize, Duration) = (27, Duration::from_secs(100));
const OUT_OF_REACH: &str = "the member is outside the app's visible range, or has no licence";

pub(super) struct Corp {
    pub id: String,
    pub secret: Secret,
}

impl Account for Corp {
    const ROOT: &'static [&'static str] = &[];

    fn token_request(&self, api: &Api) -> Result<RequestBuilder, SendError> {
        let query = [("corpid", &*self.id), ("corpsecret", self.secret.expose())];
        Ok(api.request(Method::GET, &["gettoken"])?.query(&query))
    }

    fn error(code: i64, said: String) -> SendError {
        match code {
            45033 => SendError::passing(said),
            60020 => SendError::address_not_allowed(&said),
            40001 | 40013 => {
                SendError::Setup(format!("{said}; check `wecom_corp_id` and `wecom_secret`"))
            }
            40056 | 301002 => SendError::Setup(format!("{said}; check `wecom_agent_id`")),
            81013 => SendError::Closed(format!("{said}; {OUT_OF_REACH}")),
            _ => SendError::Refused(said),
        }
    }
}

/// As a recipient, `@all` is the whole company, and a bar makes a list.
pub(super) fn is_one_member(id: &str) -> bool {
    !id.is_empty() && !id.starts_with('@') && !id.contains(|c: char| c == '|' || c.is_whitespace())
}

#[async_trait]
impl Sender for WeCom {
    fn dialect(&self) -> Dialect {
        let markup = if self.markdown { Markup::WeCom } else { Markup::Plain };
        Dialect { markup, limit: TEXT_BYTES, size: str::len }
    }

    fn limits(&self, _: bool) -> Limits {
        Limits { replies: None, rate: RATE }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let member = sending.to.id();
        if !is_one_member(member) {
            return Err(SendError::Refused("the recipient is not one member".into()));
        }
        let upload = async |kind: &'static str, name, content| {
            let id = self.client.upload(kind, name, content).await?;
            Ok::<_, SendError>((kind, json!({ "media_id": id })))
        };
        let (kind, content) = match payload {
            Payload::Text(text) if self.markdown => ("markdown", json!({ "content": text })),
            Payload::Text(text) => ("text", json!({ "content": text })),
            Payload::Image { name, content } => upload("image", name, content).await?,
            Payload::File { name, content } => upload("file", name, content).await?,
        };
        let body =
            json!({ "touser": member, "agentid": self.agent, "msgtype": kind, kind: content });
        let reply = self.client.post(&["message", "send"], &body).await?;
        let names = |list: &str| reply[list].as_str().is_some_and(|users| !users.is_empty());
        match names("invaliduser") || names("unlicenseduser") {
            true => Err(SendError::Closed(OUT_OF_REACH.into())),
            false => api::confirm(&reply, "errcode"),
        }
    }
}
