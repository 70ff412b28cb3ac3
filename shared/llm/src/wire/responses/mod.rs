//! OpenAI's Responses format.

pub(super) mod request;
pub(super) mod stream;
