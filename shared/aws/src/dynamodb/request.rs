//! A write in DynamoDB's terms. Keys and values travel as placeholders, never in an expression.

use std::collections::HashMap;

use aws_sdk_dynamodb::error::BuildError;
use aws_sdk_dynamodb::types::{AttributeValue, Delete, Put, TransactWriteItem, Update};
use jiff::Timestamp;
use xclaw_core::ports::{Change, Expect, Write};

use super::item::{self, Attributes, COUNTER, EXPIRES, PARTITION, REVISION, VALUE, number};

pub(super) enum Request {
    Put(Put),
    Delete(Delete),
    Update(Update),
}

impl Request {
    pub(super) fn new(table: &str, write: &Write, now: i64) -> Result<Self, BuildError> {
        let mut key = item::key(&write.key.partition, &write.key.sort);
        let mut terms = Placeholders::default();
        Ok(match &write.change {
            Change::Put { value, revision, expires, expect } => {
                key.insert(VALUE.into(), item::text(value));
                key.insert(REVISION.into(), number(revision.0));
                key.extend(expires.map(|at| (EXPIRES.into(), number(at.as_second()))));
                let put = Put::builder()
                    .table_name(table)
                    .set_item(Some(key))
                    .set_condition_expression(terms.expectation(*expect, now))
                    .set_expression_attribute_names(terms.names)
                    .set_expression_attribute_values(terms.values);
                Self::Put(put.build()?)
            }
            Change::Delete { expect } => {
                let delete = Delete::builder()
                    .table_name(table)
                    .set_key(Some(key))
                    .set_condition_expression(terms.expectation(*expect, now))
                    .set_expression_attribute_names(terms.names)
                    .set_expression_attribute_values(terms.values);
                Self::Delete(delete.build()?)
            }
            Change::Add { amounts, expires, only_below } => {
                let update = Update::builder()
                    .table_name(table)
                    .set_key(Some(key))
                    .update_expression(terms.addition(amounts, *expires))
                    .condition_expression(terms.room(*only_below))
                    .set_expression_attribute_names(terms.names)
                    .set_expression_attribute_values(terms.values);
                Self::Update(update.build()?)
            }
        })
    }

    pub(super) fn in_transaction(self) -> TransactWriteItem {
        let part = TransactWriteItem::builder();
        match self {
            Self::Put(put) => part.put(put).build(),
            Self::Delete(delete) => part.delete(delete).build(),
            Self::Update(update) => part.update(update).build(),
        }
    }
}

/// DynamoDB refuses an empty map of placeholders, and one that is not used.
#[derive(Default)]
struct Placeholders {
    names: Option<HashMap<String, String>>,
    values: Option<Attributes>,
}

impl Placeholders {
    fn name(&mut self, attribute: &str) -> String {
        let names = self.names.get_or_insert_default();
        let placeholder = format!("#n{}", names.len());
        names.insert(placeholder.clone(), attribute.to_owned());
        placeholder
    }

    fn counter(&mut self, name: &str) -> String {
        self.name(&format!("{COUNTER}{name}"))
    }

    fn value(&mut self, value: AttributeValue) -> String {
        let values = self.values.get_or_insert_default();
        let placeholder = format!(":v{}", values.len());
        values.insert(placeholder.clone(), value);
        placeholder
    }

    fn expectation(&mut self, expect: Expect, now: i64) -> Option<String> {
        let wanted = match expect {
            Expect::Anything => return None,
            Expect::Absent => None,
            Expect::Revision(revision) => Some(revision.0),
        };
        let (expires, now) = (self.name(EXPIRES), self.value(number(now)));
        let alive = format!("(attribute_not_exists({expires}) OR {expires} > {now})");
        Some(match wanted {
            None => format!("attribute_not_exists({}) OR {expires} <= {now}", self.name(PARTITION)),
            Some(0) => {
                let (key, revision) = (self.name(PARTITION), self.name(REVISION));
                format!("attribute_exists({key}) AND attribute_not_exists({revision}) AND {alive}")
            }
            Some(wanted) => {
                format!("{} = {} AND {alive}", self.name(REVISION), self.value(number(wanted)))
            }
        })
    }

    fn addition(&mut self, amounts: &[(&str, i64)], expires: Option<Timestamp>) -> String {
        let additions: Vec<_> = amounts
            .iter()
            .map(|(name, amount)| format!("{} {}", self.counter(name), self.value(number(amount))))
            .collect();
        let (additions, expiry) = (additions.join(", "), self.name(EXPIRES));
        match expires {
            Some(at) => {
                format!("ADD {additions} SET {expiry} = {}", self.value(number(at.as_second())))
            }
            None => format!("ADD {additions} REMOVE {expiry}"),
        }
    }

    fn room(&mut self, only_below: Option<(&str, i64)>) -> String {
        let not_a_record = format!("attribute_not_exists({})", self.name(VALUE));
        let Some((name, limit)) = only_below else { return not_a_record };
        let (counter, limit) = (self.counter(name), self.value(number(limit)));
        format!("{not_a_record} AND (attribute_not_exists({counter}) OR {counter} < {limit})")
    }
}
