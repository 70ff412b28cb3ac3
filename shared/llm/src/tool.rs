//! How a tool is described to a model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Serialises as Anthropic's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}
