//! Anthropic's Messages format.

pub(super) mod request;
pub(super) mod stream;
