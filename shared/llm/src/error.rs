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
        match self.kind {
            ErrorKind::BadKey => {
                "AI 服务的 API Key 无效或没有权限。请管理员检查 api_key，或运行 xclaw setup 重新设置。"
            }
            ErrorKind::NoBalance => "AI 服务账户的余额或额度不足。请管理员到服务商处充值后再试。",
            ErrorKind::RegionRefused => {
                "该 AI 服务商不向当前地区提供服务。请管理员改用 DeepSeek 或通义千问（Qwen），可运行 xclaw setup 切换。"
            }
            ErrorKind::UnknownModel => "AI 服务商找不到所配置的模型。请管理员检查 model 设置。",
            ErrorKind::RateLimited => "AI 服务请求过于频繁，已被限流。请稍等片刻再试。",
            ErrorKind::ContextOverflow => {
                "内容超出了模型能处理的长度。请缩短消息，或发送 /reset 开始新对话。"
            }
            ErrorKind::StaleReasoning => {
                "AI 服务不再接受这段对话的历史记录。请重试，或发送 /reset 开始新对话。"
            }
            ErrorKind::Moderated => {
                "内容未通过 AI 服务商的审核。请换一种说法，或发送 /reset 开始新对话。"
            }
            ErrorKind::Timeout => "AI 响应超时，请稍后重试。",
            ErrorKind::Rejected => {
                "AI 调用失败：服务商拒绝了这个请求，原因见服务端日志。可以发送 /reset 后再试。"
            }
            ErrorKind::Unavailable => "AI 调用失败，请稍后重试。",
        }
    }
}
