//! Sending cards, images and files.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Feishu, errors};
use crate::api::Reply;
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending, render};

/// A request may have 30 KB, counted after Feishu has added its styling.
const CARD_BYTES: usize = 20_000;
const IMAGE_BYTES: usize = 10_000_000;

/// In a request the text is a JSON string inside a JSON string.
fn size(text: &str) -> usize {
    json!(json!(text).to_string()).to_string().len()
}

#[async_trait]
impl Sender for Feishu {
    fn dialect(&self) -> Dialect {
        Dialect { markup: Markup::Full { tables: 3 }, limit: CARD_BYTES, size }
    }

    fn limits(&self, _group: bool) -> Limits {
        Limits { replies: None, rate: (5, Duration::from_secs(1)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let reply = match payload {
            Payload::Text(text) => self.post_card(sending, text).await?,
            Payload::Image { name, content } if content.len() <= IMAGE_BYTES => {
                let fields = [("image_type", "message")];
                self.post(sending, "image", self.upload("image", &fields, name, content).await?)
                    .await?
            }
            Payload::Image { name, content } | Payload::File { name, content } => {
                let fields = [("file_type", "stream"), ("file_name", name)];
                self.post(sending, "file", self.upload("file", &fields, name, content).await?)
                    .await?
            }
        };
        errors::judge(reply).map(drop)
    }
}

impl Feishu {
    async fn post_card(&self, sending: &Sending<'_>, text: &str) -> Result<Reply, SendError> {
        let elements = json!([{ "tag": "markdown", "content": text }]);
        let card = json!({ "schema": "2.0", "body": { "elements": elements } });
        let reply = self.post(sending, "interactive", card).await?;
        if !errors::has_code(&reply, &errors::BAD_CARD) {
            return Ok(reply);
        }
        tracing::warn!("a card goes as plain text: {}", errors::of(&reply));
        self.post(sending, "text", json!({ "text": render::plain(text) })).await
    }

    /// In a group an answer quotes its question, which also keeps it in the question's topic.
    async fn post(
        &self,
        sending: &Sending<'_>,
        kind: &str,
        content: Value,
    ) -> Result<Reply, SendError> {
        let mut body =
            json!({ "msg_type": kind, "content": content.to_string(), "uuid": sending.key });
        if let Some(origin) = sending.origin.filter(|_| sending.to.principal().is_group()) {
            let path = ["im", "v1", "messages", &origin.id, "reply"];
            let reply = self.client.ask(Method::POST, &path, |post| post.json(&body)).await?;
            if !errors::has_code(&reply, &errors::ORIGIN_GONE) {
                return Ok(reply);
            }
        }
        body["receive_id"] = sending.to.id().into();
        let fill = |post: RequestBuilder| post.query(&[("receive_id_type", "chat_id")]).json(&body);
        self.client.ask(Method::POST, &["im", "v1", "messages"], fill).await
    }

    /// Uploads an `image` or a `file`, and returns the content of a message that shows it.
    async fn upload(
        &self,
        kind: &'static str,
        fields: &[(&'static str, &str)],
        name: &str,
        content: &Bytes,
    ) -> Result<Value, SendError> {
        let fill = |post: RequestBuilder| {
            let part = Part::stream_with_length(content.clone(), content.len() as u64);
            let add = |form: Form, (key, value): &(&'static str, &str)| {
                form.text(*key, (*value).to_owned())
            };
            let form = fields.iter().fold(Form::new(), add);
            post.multipart(form.part(kind, part.file_name(name.to_owned())))
        };
        let reply =
            self.client.call(Method::POST, &["im", "v1", &format!("{kind}s")], fill).await?;
        let field = format!("{kind}_key");
        let key = reply["data"][&field].as_str();
        let key = key.ok_or_else(|| SendError::passing("the upload was given no key"))?;
        Ok(json!({ field: key }))
    }
}
