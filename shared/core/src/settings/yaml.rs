//! The config file: a flat YAML mapping.
//!
//! It is read twice, first for each value's shape and then for the values, so that a scalar stays
//! as it was typed: the token `0123` is not the number 123, and the key `1e5` is not 100000.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::NonFiniteFloatPolicy;

pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    // A hex token such as `12e999` looks like an infinite number.
    let options =
        serde_saphyr::options! { non_finite_float_policy: NonFiniteFloatPolicy::AsString };
    match serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| describe(text, &error))?
    {
        Shape::Null => Ok(Map::new()),
        Shape::Mapping(shapes) => {
            serde_saphyr::with_deserializer_from_str(text, |yaml| Values(shapes).deserialize(yaml))
                .map_err(|error| describe(text, &error))
        }
        Shape::Scalar | Shape::List => Err(format!("expected lines of `key: value`{}", hint(text))),
    }
}

enum Shape {
    Null,
    Scalar,
    List,
    Mapping(BTreeMap<String, Shape>),
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: de::Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        yaml.deserialize_any(AnyShape)
    }
}

struct AnyShape;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, _: $type) -> Result<Shape, E> {
            Ok(Shape::Scalar)
        }
    )*};
}

impl<'de> Visitor<'de> for AnyShape {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a plain value, a list or a mapping")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Shape, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Shape, A::Error> {
        BTreeMap::deserialize(de::value::MapAccessDeserializer::new(map)).map(Shape::Mapping)
    }
}

struct Values(BTreeMap<String, Shape>);

impl<'de> DeserializeSeed<'de> for Values {
    type Value = Map<String, Value>;

    fn deserialize<D: de::Deserializer<'de>>(self, yaml: D) -> Result<Self::Value, D::Error> {
        yaml.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Values {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = match self.0.get(&key) {
                Some(Shape::Scalar) => map.next_value::<String>()?.into(),
                _ => map.next_value()?,
            };
            values.insert(key, value);
        }
        Ok(values)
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
