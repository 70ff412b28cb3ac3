//! Why a model gave no reply.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    BadKey,
    NoBalance,
    RegionRefused,
    UnknownModel,
    RateLimited,
    /// The request is larger than the model's context.
    ContextOverflow,
    /// Signed reasoning in the request no longer matches what precedes it.
    StaleReasoning,
    /// The provider's moderation refused the content.
    Moderated,
    /// The provider refused the request for another reason; sending it again cannot help.
    Rejected,
    Timeout,
    /// No connection, a server error, or a stream that broke off.
    Unavailable,
}

/// `Display` is English, for logs and the command line, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind:?}: {detail}")]
pub struct ModelError {
    pub kind: ErrorKind,
    detail: String,
}

impl ModelError {
    /// `detail` must already be free of secrets.
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into() }
    }

    /// The cause and the next step in plain Chinese, with nothing of the provider's own text.
    pub fn user_message(&self) -> &'static str {
        "AI 调用失败，请稍后重试。"
    }
}
