//! Sending: as a reply while QQ takes one, else as a push; as Markdown while it takes that, else plain.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Qq;
use super::errors::Failure;
use crate::api::{self, filled};
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending, render};

const IMAGE_BYTES: usize = 5 << 20;
/// Added to `msg_seq` for each simpler form of a part. Should a refused form have used its number
/// up, the next would otherwise be taken for its repeat, and be lost unnoticed.
const NEXT_FORM: u32 = 1000;

#[async_trait]
impl Sender for Qq {
    fn dialect(&self) -> Dialect {
        let markup = if self.markdown { Markup::Qq } else { Markup::Plain };
        // The limit is about 5,000, and a part may grow when it is made plain.
        Dialect { markup, limit: 4000, size: |text| text.encode_utf16().count() }
    }

    fn limits(&self, group: bool) -> Limits {
        Limits { replies: Some(if group { 5 } else { 4 }), rate: (20, Duration::from_secs(60)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        Ok(match payload {
            Payload::Text(text) => self.send_text(sending, text).await,
            Payload::Image { content, .. } if content.len() <= IMAGE_BYTES => {
                self.send_image(sending, content).await
            }
            _ => Err(SendError::Unsupported.into()),
        }?)
    }
}

impl Qq {
    async fn send_text(&self, sending: &Sending<'_>, text: &str) -> Result<(), Failure> {
        let (mut markdown, mut text, mut number) = (self.markdown, text.to_owned(), sending.number);
        loop {
            let body = match markdown {
                true => json!({ "msg_type": 2, "markdown": { "content": text } }),
                false => json!({ "msg_type": 0, "content": text }),
            };
            let outcome = self.deliver(sending, body, number).await;
            let plain = || if markdown { render::plain(&text) } else { text.clone() };
            let simpler = match &outcome {
                Err(Failure::Markdown(_)) => plain(),
                Err(Failure::Link(_)) => without_links(&plain()),
                _ => return outcome,
            };
            if !markdown && simpler == text {
                return outcome;
            }
            (markdown, text, number) = (false, simpler, number + NEXT_FORM);
        }
    }

    async fn send_image(&self, sending: &Sending<'_>, content: &[u8]) -> Result<(), Failure> {
        let data = BASE64_STANDARD.encode(content);
        let file = json!({ "file_type": 1, "file_data": data, "srv_send_msg": false });
        let uploaded = self.post(sending, "files", &file).await?;
        let info = filled(&uploaded["file_info"]);
        let info = info.ok_or_else(|| SendError::passing("QQ sent no `file_info`"))?;
        let body = json!({ "msg_type": 7, "media": { "file_info": info } });
        self.deliver(sending, body, sending.number).await
    }

    /// A reply is tried even when it looks too late: the limits keep changing, and only a reply
    /// cannot arrive twice.
    async fn deliver(
        &self,
        sending: &Sending<'_>,
        body: Value,
        number: u32,
    ) -> Result<(), Failure> {
        if let Some(origin) = sending.origin {
            let mut reply = body.clone();
            (reply["msg_id"], reply["msg_seq"]) = (json!(origin.id), json!(number));
            let quota = self.limits(sending.to.principal().is_group()).replies;
            match self.post_message(sending, &reply).await {
                Ok(()) | Err(Failure::Repeat(_)) => return Ok(()),
                Err(Failure::Window(_)) => {}
                Err(Failure::Limit(_)) if Some(sending.number) > quota => {}
                Err(failure) => return Err(failure),
            }
        }
        self.post_message(sending, &body).await
    }

    async fn post_message(&self, sending: &Sending<'_>, body: &Value) -> Result<(), Failure> {
        Ok(api::confirm(&self.post(sending, "messages", body).await?, "id")?)
    }

    async fn post(
        &self,
        sending: &Sending<'_>,
        what: &str,
        body: &Value,
    ) -> Result<Value, Failure> {
        let kind = if sending.to.principal().is_group() { "groups" } else { "users" };
        self.call(&["v2", kind, sending.to.id(), what], Some(body)).await
    }
}

/// For a bot that may send only the links that it has registered.
fn without_links(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = ["http://", "https://"].iter().filter_map(|start| rest.find(start)).min() {
        let (before, link) = rest.split_at(at);
        kept.extend([before, "[链接已略去]"]);
        rest = link.trim_start_matches(|c: char| c.is_ascii_graphic() && c != ')');
    }
    kept + rest
}
