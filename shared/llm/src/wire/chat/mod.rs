//! Chat Completions and its dialects.

pub(super) mod request;
pub(super) mod stream;
