//! CloudFormation's YAML as JSON. `!Sub x` becomes `{"!Sub": "x"}`, and every scalar is a string.

use serde_json::{Value, json};
use serde_saphyr::granit_parser::{Event, Parser};

pub(super) fn parse(text: &str) -> Value {
    node(&mut Parser::new_from_str(text).map(|event| event.unwrap().0)).unwrap()
}

/// `None` at the end of a list or a mapping.
fn node<'a>(events: &mut dyn Iterator<Item = Event<'a>>) -> Option<Value> {
    let (value, tag) = match events.next()? {
        Event::Scalar { value, tag, .. } => (Value::String(value.into_owned()), tag),
        Event::SequenceStart { tag, .. } => {
            (Value::Array(std::iter::from_fn(|| node(events)).collect()), tag)
        }
        Event::MappingStart { tag, .. } => {
            let entry = || Some((node(events)?.as_str().unwrap().to_owned(), node(events)?));
            (Value::Object(std::iter::from_fn(entry).collect()), tag)
        }
        Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return None,
        Event::Alias { .. } => panic!("CloudFormation takes no aliases"),
        _ => return node(events),
    };
    Some(match tag {
        Some(tag) => json!({ tag.to_string(): value }),
        None => value,
    })
}
