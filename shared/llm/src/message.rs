//! A conversation in no provider's format. These types are stored: change them only compatibly.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
    },
    /// From the user, and one message with the user's texts beside it.
    Images {
        images: Vec<Image>,
    },
    Assistant {
        parts: Vec<Part>,
    },
    /// One result for each call of the assistant message before it, in the calls' order.
    Results {
        results: Vec<ToolResult>,
    },
}

/// A reference to a stored picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Among its owner's files.
    pub id: String,
    pub media_type: String,
    /// In bytes.
    pub size: usize,
    /// Never stored with the message. Whoever makes a request fills it in.
    #[serde(skip)]
    pub content: Bytes,
}

impl Image {
    pub(crate) fn base64(&self) -> String {
        STANDARD.encode(&self.content)
    }

    pub(crate) fn data_url(&self) -> String {
        let mut url = format!("data:{};base64,", self.media_type);
        STANDARD.encode_string(&self.content, &mut url);
        url
    }
}

/// A piece of an assistant message. Their order is the model's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
        /// The Responses format marks commentary apart from the final answer, and wants it back.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        phase: Option<String>,
    },
    Reasoning(Reasoning),
    Call(ToolCall),
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), phase: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    /// What can be read of it; may be empty.
    pub text: String,
    /// The format, provider and model that wrote it. Signed reasoning goes back to them alone.
    pub origin: String,
    /// The provider's own signed or encrypted form. It is valid only while everything before it in
    /// the request stays the same, so whoever edits a history must remove these parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signed: Option<Value>,
}

impl Reasoning {
    pub(crate) fn signed_for(&self, origin: &str) -> Option<&Value> {
        self.signed.as_ref().filter(|_| self.origin == origin)
    }
}

/// A whole call. One with broken arguments is a [`BrokenCall`](crate::BrokenCall), and is never stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Not empty, and unique within its message.
    pub id: String,
    pub name: String,
    pub arguments: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub is_error: bool,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_image_is_stored_without_its_content() {
        let (id, media_type) = ("a.png".into(), "image/png".into());
        let images = vec![Image { id, media_type, size: 3, content: "PNG".into() }];
        assert_eq!(
            json!(Message::Images { images }),
            json!({"role": "images", "images": [{"id": "a.png", "media_type": "image/png", "size": 3}]})
        );
    }
}
