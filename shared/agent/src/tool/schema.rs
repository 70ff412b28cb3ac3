//! Deriving a tool's JSON Schema, and checking arguments against it.

use std::sync::OnceLock;

use jsonschema::Validator;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use xclaw_core::text;
use xclaw_llm::ToolDefinition;

use super::ToolError;

/// The definition of a tool that takes `Args`, with nothing in it that the model does not need.
pub(super) fn define<Args: JsonSchema>(name: &str) -> ToolDefinition {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let generator = settings.with_transform(RecursiveTransform(trim)).into_generator();
    let mut schema = generator.into_root_schema_for::<Args>();
    let description = schema.remove("description");
    schema.remove("title");
    // Some providers refuse an object schema without it.
    schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    ToolDefinition {
        name: name.to_owned(),
        description: description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(),
        input_schema: schema.to_value(),
    }
}

/// Optional arguments are left out rather than null, and Rust's number widths mean nothing to a model.
fn trim(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = object.get("anyOf")
        && let [Value::Object(only), null] = choices.as_slice()
        && null["type"] == "null"
    {
        let only = only.clone();
        object.remove("anyOf");
        for (key, value) in only {
            object.entry(key).or_insert(value);
        }
    }
    if let Some(Value::Array(types)) = object.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        object.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    let is_number = object.get("type").is_some_and(|kind| kind == "integer" || kind == "number");
    object.retain(|key, value| {
        !(key == "default" && value.is_null() || key == "format" && is_number)
    });
}

/// Compiles a schema at the tool's first call, so that unused tools cost nothing at start-up.
#[derive(Default)]
pub(super) struct Checker(OnceLock<Result<Validator, String>>);

impl Checker {
    /// Returns `args` without the optional ones that were sent as null or empty, which is how many
    /// models leave an argument out.
    pub(super) fn check(
        &self,
        tool: &ToolDefinition,
        mut args: Map<String, Value>,
    ) -> Result<Map<String, Value>, ToolError> {
        let schema = &tool.input_schema;
        let validator =
            self.0.get_or_init(|| jsonschema::validator_for(schema).map_err(|e| e.to_string()));
        let validator = validator
            .as_ref()
            .map_err(|why| ToolError::new(format!("工具 {} 的参数定义有误：{why}", tool.name)))?;
        // Empty text is a value where any text is allowed: it may clear a note.
        let is_blank = |name: &str, value: &Value| {
            let property = &schema["properties"][name];
            value.is_null()
                || value == "" && (property["type"] != "string" || property["enum"].is_array())
        };
        args.retain(|name, value| !is_blank(name, value));

        // A misspelt `start_date`, if ignored, would give figures for the wrong period.
        let is_open = schema.get("properties").is_none()
            || schema.get("additionalProperties").is_some_and(|others| others != false);
        let unknown =
            args.keys().filter(|name| !is_open && schema["properties"].get(name).is_none());
        let mut faults: Vec<_> = unknown.map(|name| format!("没有名为 {name} 的参数")).collect();
        let instance = Value::Object(args.clone());
        faults.extend(validator.iter_errors(&instance).map(|error| {
            match error.instance_path().to_string().trim_start_matches('/') {
                "" => error.to_string(),
                path => format!("{path}: {error}"),
            }
        }));
        if faults.is_empty() {
            return Ok(args);
        }
        let faults: Vec<_> = faults.iter().take(5).map(|fault| text::abridge(fault, 200)).collect();
        Err(ToolError::new(format!(
            "参数有误，{} 未执行：{}。\n参数定义：{schema}",
            tool.name,
            faults.join("；")
        )))
    }
}

/// Reads arguments into their struct, whose types may be stricter than the schema.
pub(super) fn parse<Args: DeserializeOwned>(args: &Map<String, Value>) -> Result<Args, ToolError> {
    serde_path_to_error::deserialize(args).map_err(|error| {
        ToolError::new(format!("参数有误，未执行：{}", text::abridge(&error.to_string(), 200)))
    })
}
