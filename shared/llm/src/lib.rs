//! Streaming clients for the Messages, Chat Completions and Responses formats.

mod error;
mod message;
mod model;
mod tool;

pub use error::{ErrorKind, ModelError};
pub use message::{Message, Part, Reasoning, ToolCall, ToolResult};
pub use model::{BrokenCall, Delta, Model, OnDelta, Reply, Request, Stop};
pub use tool::ToolDefinition;
