//! Replies through a message's `sessionWebhook`, and everything else through the push API.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};
use url::Url;
use xclaw_core::{OwnerId, Secret};

use super::event::{SESSION, SESSION_ENDS};
use super::{BASE, DOMAIN, DingTalk, errors, field};
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending, api, render};

const UPLOADS: &str = "https://oapi.dingtalk.com/media/upload";
const FILE_TYPES: [&str; 6] = ["doc", "docx", "pdf", "rar", "xlsx", "zip"];
/// How a `senderId` begins, which stands in for a missing staff id.
const OPAQUE_ID: &str = "$:";

#[async_trait]
impl Sender for DingTalk {
    fn dialect(&self) -> Dialect {
        // Characters, unless the text as JSON would pass the push API's 15,000 bytes.
        let size = |text: &str| text.chars().count().max(json!(text).to_string().len() / 4);
        Dialect { markup: Markup::DingTalk, limit: 3500, size }
    }

    fn limits(&self, _group: bool) -> Limits {
        Limits { replies: None, rate: (20, Duration::from_secs(60)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let (kind, parameters) = match payload {
            Payload::Text(text) => {
                let markdown = json!({ "title": render::title(text), "text": text });
                if let Some(session) = self.session(sending) {
                    let body = json!({ "msgtype": "markdown", "markdown": markdown });
                    let request = self.api.request_to(Method::POST, session)?.json(&body);
                    match errors::call(request).await {
                        Err(SendError::Closed(_) | SendError::Token(_)) => {}
                        outcome => return api::confirm(&outcome?, "errcode"),
                    }
                }
                ("sampleMarkdown", markdown)
            }
            // Kept for later, a picture would hold up the texts behind it for ever.
            _ if is_outsider(sending.to) => return Err(SendError::Unsupported),
            Payload::Image { name, content } => {
                let id = self.upload("image", name, content).await?;
                ("sampleImageMsg", json!({ "photoURL": id }))
            }
            Payload::File { name, content } => {
                let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
                if !FILE_TYPES.contains(&&*extension) {
                    return Err(SendError::Unsupported);
                }
                let id = self.upload("file", name, content).await?;
                ("sampleFile", json!({ "mediaId": id, "fileName": name, "fileType": extension }))
            }
        };
        self.push(sending.to, kind, &parameters).await
    }
}

impl DingTalk {
    /// The address to reply to, while it lasts.
    fn session(&self, sending: &Sending) -> Option<Url> {
        let origin = sending.origin?;
        let url = Url::parse(origin.detail(SESSION)?).ok()?;
        if !self.api.trusts(&url, &[DOMAIN]) {
            tracing::warn!("a `sessionWebhook` that is not DingTalk's is not followed");
            return None;
        }
        let end = origin.detail(SESSION_ENDS).and_then(|end| end.parse::<i64>().ok());
        end.is_none_or(|end| sending.db.clock().now().as_millisecond() < end).then_some(url)
    }

    async fn push(&self, to: &OwnerId, kind: &str, parameters: &Value) -> Result<(), SendError> {
        let unreachable = || {
            SendError::Closed(
                "DingTalk pushes only to a staff id: publish the robot, and check that this \
                 person is in the organisation and may see the app"
                    .into(),
            )
        };
        if is_outsider(to) {
            return Err(unreachable());
        }
        let (path, recipient, id) = match to.principal().is_group() {
            true => (["groupMessages", "send"], "openConversationId", json!(to.id())),
            false => (["oToMessages", "batchSend"], "userIds", json!([to.id()])),
        };
        let body = json!({
            "robotCode": self.robot_code,
            recipient: id,
            "msgKey": kind,
            "msgParam": parameters.to_string(),
        });
        let sent = self.post(&["v1.0", "robot", path[0], path[1]], &body).await?;
        let lists = |name: &str| sent[name].as_array().is_some_and(|list| !list.is_empty());
        if lists("invalidStaffIdList") {
            return Err(unreachable());
        }
        if lists("flowControlledStaffIdList") {
            return Err(SendError::passing("DingTalk is limiting the messages to this person"));
        }
        field(&sent, "processQueryKey").map(drop)
    }

    /// Gives the media id.
    async fn upload(&self, kind: &str, name: &str, content: &Bytes) -> Result<String, SendError> {
        let call = |token: Secret| async move {
            let request = match Url::parse(UPLOADS) {
                Ok(url) if self.api.base().as_str() == BASE => {
                    self.api.request_to(Method::POST, url)
                }
                _ => self.api.request(Method::POST, &["media", "upload"]),
            };
            let file = Part::stream(content.clone()).file_name(name.to_owned());
            let form = Form::new().text("type", kind.to_owned()).part("media", file);
            let query = [("access_token", token.expose()), ("type", kind)];
            errors::call(request?.query(&query).multipart(form)).await
        };
        let uploaded = self.token.with(|| self.fetch_token(), call).await?;
        field(&uploaded, "media_id").map(Into::into)
    }
}

fn is_outsider(to: &OwnerId) -> bool {
    !to.principal().is_group() && to.id().starts_with(OPAQUE_ID)
}
