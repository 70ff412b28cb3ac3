//! What it means to ask a model.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use xclaw_core::repo::usage::Usage;

use crate::{Message, ModelError, Part, ToolCall, ToolDefinition};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolDefinition],
    /// Two user messages may follow each other, and one may follow tool results.
    pub messages: &'a [Message],
    /// An opaque name for the conversation, for providers that route their cache by one. A
    /// request without it is a one-off, and is not worth writing to a cache.
    pub cache_key: Option<&'a str>,
}

/// A piece of the reply, for showing while the rest is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Text(&'a str),
    Reasoning(&'a str),
}

pub type OnDelta<'a> = &'a (dyn Fn(Delta<'_>) + Send + Sync);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub parts: Vec<Part>,
    /// Calls that must not run. They are not among `parts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken_calls: Vec<BrokenCall>,
    pub stop: Stop,
    /// As the provider reported it, with `calls` at 1; token counts are zero when it reported none.
    pub usage: Usage,
}

impl Reply {
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text { text, .. } => Some(text.as_str()),
            Part::Reasoning(_) | Part::Call(_) => None,
        });
        texts.collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::Call(call) => Some(call),
            Part::Text { .. } | Part::Reasoning(_) => None,
        })
    }
}

/// A call that was cut off, or whose arguments are not a JSON object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrokenCall {
    pub name: String,
}

/// Why the model stopped. Whether it called tools is told by the parts, never by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Finished,
    /// It ran into `max_tokens` or the end of its context.
    Length,
    /// It, or the provider's filter, declined to go on.
    Refused,
}

#[async_trait]
pub trait Model: Send + Sync {
    /// Asks for one reply, with retries. Once text has gone to `on_delta` it cannot be taken back,
    /// so a failure after that is final. Dropping the future ends the request.
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: Option<OnDelta<'_>>,
    ) -> Result<Reply, ModelError>;
}
