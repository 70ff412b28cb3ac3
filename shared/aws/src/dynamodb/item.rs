//! How an item is laid out in attributes.

use std::collections::{BTreeMap, HashMap};

use aws_sdk_dynamodb::types::AttributeValue;
use xclaw_core::ports::{Item, Key, Revision, StoreError};

pub(super) const PARTITION: &str = "pk";
pub(super) const SORT: &str = "sk";
pub(super) const VALUE: &str = "val";
pub(super) const REVISION: &str = "rev";
/// In seconds since 1970. `template.yaml` makes it the table's time-to-live attribute.
pub(super) const EXPIRES: &str = "expires";
/// A set of counters has one attribute for each, with this prefix, and no value or revision.
pub(super) const COUNTER: &str = "n_";

pub(super) type Attributes = HashMap<String, AttributeValue>;

pub(super) fn key(partition: &str, sort: &str) -> Attributes {
    Attributes::from([(PARTITION.into(), text(partition)), (SORT.into(), text(sort))])
}

pub(super) fn text(text: &str) -> AttributeValue {
    AttributeValue::S(text.to_owned())
}

pub(super) fn number(number: impl ToString) -> AttributeValue {
    AttributeValue::N(number.to_string())
}

pub(super) fn take_text(attributes: &mut Attributes, name: &str) -> Result<String, StoreError> {
    match attributes.remove(name) {
        Some(AttributeValue::S(text)) => Ok(text),
        _ => Err(foreign()),
    }
}

/// `None` for an expired item, which DynamoDB keeps for days.
pub(super) fn read(mut attributes: Attributes, now: i64) -> Result<Option<Item>, StoreError> {
    if attributes.get(EXPIRES).map(parse::<i64>).transpose()?.is_some_and(|at| at <= now) {
        return Ok(None);
    }
    let key = Key::new(take_text(&mut attributes, PARTITION)?, take_text(&mut attributes, SORT)?);
    if let Some(revision) = attributes.get(REVISION) {
        let revision = Revision(parse(revision)?);
        return Ok(Some(Item { key, revision, value: take_text(&mut attributes, VALUE)? }));
    }
    let counters = attributes
        .iter()
        .filter_map(|(name, count)| Some((name.strip_prefix(COUNTER)?, count)))
        .map(|(name, count)| Ok((name, parse(count)?)))
        .collect::<Result<BTreeMap<_, i64>, StoreError>>()?;
    let value = serde_json::to_string(&counters).map_err(|_| foreign())?;
    Ok(Some(Item { key, value, revision: Revision(0) }))
}

fn parse<T: std::str::FromStr>(value: &AttributeValue) -> Result<T, StoreError> {
    value.as_n().ok().and_then(|number| number.parse().ok()).ok_or_else(foreign)
}

fn foreign() -> StoreError {
    StoreError::Failed("the DynamoDB table holds an item that XClaw did not write".into())
}
