//! The config file: a flat YAML mapping.

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    let mut values = match serde_saphyr::from_str(text).map_err(|error| describe(text, &error))? {
        Value::Null => return Ok(Map::new()),
        Value::Object(values) => values,
        _ => return Err(format!("expected lines of `key: value`{}", hint(text))),
    };
    serde_saphyr::with_deserializer_from_str(text, |yaml| Spelling(&mut values).deserialize(yaml))
        .map_err(|error| describe(text, &error))?;
    Ok(values)
}

/// A second pass that puts back each scalar as it was typed: the token `0123` is not the number
/// 123, and the key `1e5` is not 100000.
struct Spelling<'a>(&'a mut Map<String, Value>);

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, yaml: D) -> Result<(), D::Error> {
        yaml.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match self.0.get_mut(&key) {
                Some(value @ (Value::Number(_) | Value::Bool(_))) => {
                    *value = map.next_value::<String>()?.into()
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

fn describe(text: &str, error: &serde_saphyr::Error) -> String {
    // The snippet would show neighbouring lines, keys and all.
    format!("{}{}", error.without_snippet(), hint(text))
}

/// Points at the commonest slips of someone typing with a Chinese input method.
fn hint(text: &str) -> String {
    let slip = |line: &str| {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let mut rest = rest.chars().filter(|_| rest.len() < line.len());
        match (rest.next()?, rest.next()) {
            ('：', _) => Some("has a full-width colon"),
            (':', Some(next)) if !matches!(next, ' ' | '\t') => {
                Some("needs a plain space after the colon")
            }
            _ => None,
        }
    };
    let found = text.lines().zip(1..).find_map(|(line, number)| Some((number, slip(line)?)));
    found.map_or_else(String::new, |(number, slip)| format!(" (line {number} {slip})"))
}
