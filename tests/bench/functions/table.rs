//! A table in memory that counts request units by DynamoDB's published rules. It takes every
//! condition for met, which holds while one turn runs at a time.

use std::collections::BTreeMap;

use serde_json::{Value, json};

const READ_UNIT_BYTES: usize = 4096;
const WRITE_UNIT_BYTES: usize = 1024;
/// What DynamoDB bills for each stored item besides its attributes.
const OVERHEAD_BYTES: usize = 100;

#[derive(Default)]
pub(crate) struct Table(BTreeMap<(String, String), Value>);

/// What one call cost, and the partition of its first item.
#[derive(Clone, Default)]
pub(crate) struct Charge {
    pub partition: String,
    pub reads: usize,
    pub writes: usize,
}

impl Table {
    pub(crate) fn call(&mut self, action: &str, request: &Value) -> (Value, Charge) {
        match action {
            "GetItem" => {
                let key = key(&request["Key"]);
                let item = self.0.get(&key);
                let reply = item.map_or(json!({}), |item| json!({ "Item": item }));
                (reply, read(key.0, item.map_or(0, size)))
            }
            "Query" => self.query(request),
            "TransactWriteItems" => {
                let parts = request["TransactItems"].as_array().unwrap().iter();
                let parts = parts.flat_map(|part| part.as_object().unwrap());
                let parts: Vec<_> = parts.map(|(kind, part)| self.write(kind, part)).collect();
                let writes = 2 * parts.iter().map(|part| part.writes).sum::<usize>();
                (json!({}), Charge { writes, ..parts[0].clone() })
            }
            _ => (json!({}), self.write(action.trim_end_matches("Item"), request)),
        }
    }

    /// Of the items that never expire.
    pub(crate) fn lasting_bytes(&self) -> usize {
        let lasting = self.0.values().filter(|item| item["expires"].is_null());
        lasting.map(|item| size(item) + OVERHEAD_BYTES).sum()
    }

    fn query(&self, request: &Value) -> (Value, Charge) {
        let values = &request["ExpressionAttributeValues"];
        let (partition, prefix) = (text(&values[":partition"]), text(&values[":prefix"]));
        let mut found: Vec<_> = (self.0.range((partition.clone(), prefix.clone())..))
            .take_while(|(key, _)| key.0 == partition && key.1.starts_with(&prefix))
            .collect();
        let ascending = request["ScanIndexForward"] == true;
        if let Some(after) = request.get("ExclusiveStartKey").map(key) {
            found.retain(|(key, _)| if ascending { **key > after } else { **key < after });
        }
        if !ascending {
            found.reverse();
        }
        let limit = request["Limit"].as_u64().map_or(usize::MAX, |limit| limit as usize);
        let items: Vec<_> = found.iter().take(limit).map(|(_, item)| *item).collect();
        let mut reply = json!({ "Items": items });
        if let Some(last) = items.last().filter(|_| items.len() == limit) {
            reply["LastEvaluatedKey"] = json!({ "pk": last["pk"], "sk": last["sk"] });
        }
        (reply, read(partition, items.into_iter().map(size).sum()))
    }

    fn write(&mut self, kind: &str, request: &Value) -> Charge {
        let key = key(request.get("Item").unwrap_or(&request["Key"]));
        let old = match kind {
            "Put" => self.0.insert(key.clone(), request["Item"].clone()),
            "Delete" => self.0.remove(&key),
            // Counters, which stay far below one unit.
            "Update" => None,
            _ => panic!("the table cannot do {kind}"),
        };
        let bytes = old.as_ref().map_or(0, size).max(size(&request["Item"]));
        Charge { partition: key.0, reads: 0, writes: bytes.div_ceil(WRITE_UNIT_BYTES).max(1) }
    }
}

/// Every read of the product's is strongly consistent.
fn read(partition: String, bytes: usize) -> Charge {
    Charge { partition, reads: bytes.div_ceil(READ_UNIT_BYTES).max(1), writes: 0 }
}

fn key(item: &Value) -> (String, String) {
    (text(&item["pk"]), text(&item["sk"]))
}

fn text(attribute: &Value) -> String {
    attribute["S"].as_str().unwrap_or_default().to_owned()
}

fn size(item: &Value) -> usize {
    let bytes = |value: &Value| match value["N"].as_str() {
        Some(digits) => digits.len().div_ceil(2) + 1,
        None => text(value).len(),
    };
    item.as_object().into_iter().flatten().map(|(name, value)| name.len() + bytes(value)).sum()
}
