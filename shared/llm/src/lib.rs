//! Streaming clients for the Messages, Chat Completions and Responses formats.

mod classify;
mod client;
mod draft;
mod endpoint;
mod error;
mod exchange;
mod message;
mod model;
mod retry;
mod sse;
mod think;
mod tool;
mod wire;

pub use client::Client;
pub use error::{ErrorKind, ModelError};
pub use message::{Image, Message, Part, Reasoning, ToolCall, ToolResult};
pub use model::{BrokenCall, Delta, Model, OnDelta, Reply, Request, Stop};
pub use tool::{BadDefinition, ToolDefinition};
