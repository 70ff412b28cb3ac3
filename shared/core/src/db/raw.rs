//! Records of any type, for carrying them from one store to another.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Db, DbError, Record, envelope};
use crate::ports::{Query, Revision, Write};

/// A record as it is stored, whether or not this program knows its type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raw {
    pub version: u32,
    pub json: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Any(Box<RawValue>);

impl Record for Any {
    const VERSION: u32 = u32::MAX;
}

/// Part of a partition. It may be empty although more follows.
#[derive(Debug)]
pub struct RawPage {
    /// With their sort keys. Spilled values are read in, and counters are left out.
    pub records: Vec<(String, Raw)>,
    /// The `after` of the next page.
    pub next: Option<String>,
}

impl Db {
    /// The records of `partition` that follow the sort key `after`.
    pub async fn raw(&self, partition: &str, after: Option<String>) -> Result<RawPage, DbError> {
        let limit = Write::TRANSACTION_ITEMS;
        let items = self.items(Query { after, limit, ..Query::new(partition, "") }).await?;
        let next = items.last().filter(|_| items.len() == limit).map(|item| item.key.sort.clone());
        let mut records = Vec::new();
        for item in items.into_iter().filter(|item| item.revision != Revision(0)) {
            let version = envelope::version(&item)?;
            if let Some(stored) = self.open::<Any>(item).await? {
                records.push((stored.key.sort, Raw { version, json: stored.value.0 }));
            }
        }
        Ok(RawPage { records, next })
    }
}
