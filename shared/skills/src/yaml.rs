//! YAML as skills' authors write it.

use serde_json::Value;
use serde_saphyr::NonFiniteFloatPolicy;

/// `000001` stays a stock's code, and `y` a parameter's name.
pub(crate) fn parse(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        leading_zero_numbers_as_strings: true,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    // The snippet would show neighbouring lines, keys and all.
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| format!("it is not valid YAML: {}", error.without_snippet()))
}

/// A value where text is expected. Lists and mappings come as JSON.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A list, or words between commas.
pub(crate) fn list(value: &Value) -> Vec<String> {
    let items: Vec<_> = match value {
        Value::Array(items) => items.iter().map(text).collect(),
        other => text(other).split([',', '，', '、']).map(String::from).collect(),
    };
    items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect()
}

pub(crate) fn flag(value: &Value) -> bool {
    matches!(text(value).to_lowercase().as_str(), "true" | "yes" | "on" | "1")
}
