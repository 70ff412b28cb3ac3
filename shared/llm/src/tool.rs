//! How a tool is described to a model, and the same in other programs' formats.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Serialises as Anthropic's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

/// Why a JSON value does not describe a tool.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadDefinition {
    #[error("a tool definition must be a JSON object")]
    NotAnObject,
    #[error("only tools whose `type` is \"function\" are supported")]
    NotAFunction,
    #[error("a tool definition needs a `name` that is text and not empty")]
    NoName,
    #[error("the `description` of the tool {tool:?} must be text")]
    Description { tool: String },
    #[error("the `{key}` of the tool {tool:?} must be a JSON Schema of type \"object\"")]
    Schema { tool: String, key: &'static str },
}

impl ToolDefinition {
    /// The nested form of Chat Completions.
    pub fn to_openai(&self) -> Value {
        json!({"type": "function", "function": {
            "name": self.name, "description": self.description, "parameters": self.input_schema,
        }})
    }

    /// Reads the nested form of Chat Completions, or the flat one of Responses.
    pub fn from_openai(tool: &Value) -> Result<Self, BadDefinition> {
        if tool.get("type").is_some_and(|kind| kind != "function") {
            return Err(BadDefinition::NotAFunction);
        }
        Self::read(tool.get("function").unwrap_or(tool), "parameters")
    }

    pub fn to_mcp(&self) -> Value {
        json!({"name": self.name, "description": self.description, "inputSchema": self.input_schema})
    }

    /// The name is kept as it is, although MCP allows names that models refuse.
    pub fn from_mcp(tool: &Value) -> Result<Self, BadDefinition> {
        Self::read(tool, "inputSchema")
    }

    /// A tool without a schema takes no arguments.
    fn read(tool: &Value, key: &'static str) -> Result<Self, BadDefinition> {
        if !tool.is_object() {
            return Err(BadDefinition::NotAnObject);
        }
        let name = tool["name"].as_str().filter(|name| !name.trim().is_empty());
        let name = name.ok_or(BadDefinition::NoName)?.to_owned();
        let description = match &tool["description"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            _ => return Err(BadDefinition::Description { tool: name }),
        };
        let mut input_schema = match &tool[key] {
            Value::Null => json!({"properties": {}}),
            Value::Object(schema) if schema.get("type").is_none_or(|kind| kind == "object") => {
                schema.clone().into()
            }
            _ => return Err(BadDefinition::Schema { tool: name, key }),
        };
        input_schema["type"] = "object".into();
        Ok(Self { name, description, input_schema })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_survives_every_format() {
        let schema = json!({"type": "object", "properties": {"symbol": {"type": "string"}}});
        let tool = ToolDefinition {
            name: "quote".into(),
            description: "查行情".into(),
            input_schema: schema.clone(),
        };
        let mcp = json!({"name": "quote", "description": "查行情", "inputSchema": schema});
        let mut flat = json!({"name": "quote", "description": "查行情", "parameters": schema});
        assert_eq!(tool.to_mcp(), mcp);
        assert_eq!(tool.to_openai(), json!({"type": "function", "function": flat}));
        flat["type"] = "function".into();
        assert_eq!(ToolDefinition::from_openai(&flat).as_ref(), Ok(&tool));
        assert_eq!(ToolDefinition::from_openai(&tool.to_openai()).as_ref(), Ok(&tool));
        assert_eq!(ToolDefinition::from_mcp(&mcp), Ok(tool));
    }

    #[test]
    fn a_tool_with_only_a_name_takes_no_arguments() {
        let tool = ToolDefinition::from_mcp(&json!({"name": "now"})).unwrap();
        assert_eq!(tool.input_schema, json!({"type": "object", "properties": {}}));
    }

    #[test]
    fn a_wrong_definition_is_refused_with_its_cause() {
        for (tool, cause) in [
            (json!([]), "JSON object"),
            (json!({"function": 1}), "JSON object"),
            (json!({"type": "web_search"}), "`type`"),
            (json!({"name": " "}), "`name`"),
            (json!({"name": "a", "description": 1}), "`description` of the tool \"a\""),
            (json!({"name": "a", "parameters": {"type": "array"}}), "`parameters` of the tool"),
        ] {
            let error = ToolDefinition::from_openai(&tool).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
