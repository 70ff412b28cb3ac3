//! A conversation in no provider's format. These types are stored: change them only compatibly.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        text: String,
    },
    Assistant {
        parts: Vec<Part>,
    },
    /// One result for each call of the assistant message before it, in the calls' order.
    Results {
        results: Vec<ToolResult>,
    },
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
