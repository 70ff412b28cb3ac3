//! A partitioned key-value store with DynamoDB's limits, whichever back end is behind it.

use std::collections::HashSet;

use async_trait::async_trait;
use jiff::Timestamp;

/// Where an item lives. Sort keys order by their UTF-8 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    const PARTITION_BYTES: usize = 2048;
    const SORT_BYTES: usize = 1024;

    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }

    /// Refuses an empty or overlong key.
    pub fn check(&self) -> Result<(), StoreError> {
        let fits = (1..=Self::PARTITION_BYTES).contains(&self.partition.len())
            && (1..=Self::SORT_BYTES).contains(&self.sort.len());
        if fits { Ok(()) } else { Err(StoreError::Invalid("a key is empty or too long".into())) }
    }
}

/// Names one write of an item. The writer picks it at random, so that after a lost response it can
/// tell its own write from anyone else's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision(pub u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    pub value: String,
    /// Zero for a set of counters.
    pub revision: Revision,
}

/// What must be true of an item for a transaction to go through. An expired item is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Revision(Revision),
}

/// One item's part in a transaction.
#[derive(Clone, Debug)]
pub struct Write {
    pub key: Key,
    pub change: Change,
}

/// Expiry is kept in whole seconds: an item is gone once the clock's second reaches that of `expires`.
#[derive(Clone, Debug)]
pub enum Change {
    Put {
        value: String,
        revision: Revision,
        expires: Option<Timestamp>,
        expect: Expect,
    },
    Delete {
        expect: Expect,
    },
    /// Adds to named counters, which start at zero, and replaces the expiry. The item reads back
    /// as a JSON object of integers. The key must name the period counted: what adding to an
    /// expired item yields is unspecified. Adding to an item that was put is a conflict.
    Add {
        amounts: Vec<(&'static str, i64)>,
        expires: Option<Timestamp>,
        /// The transaction conflicts unless this counter is still below this positive value.
        only_below: Option<(&'static str, i64)>,
    },
}

impl Write {
    /// Leaves room under DynamoDB's 400 KB for the keys and attribute names.
    pub const VALUE_BYTES: usize = 390 * 1024;
    /// Leaves the same room under DynamoDB's 4 MB.
    pub const TRANSACTION_BYTES: usize = 3584 * 1024;
    pub const TRANSACTION_ITEMS: usize = 100;

    /// Refuses a transaction that is past the limits. Every adapter calls this first.
    pub fn check_all(writes: &[Self]) -> Result<(), StoreError> {
        let invalid = |why: &str| Err(StoreError::Invalid(why.into()));
        if writes.len() > Self::TRANSACTION_ITEMS {
            return invalid("a transaction has more than 100 items");
        }
        let mut keys = HashSet::new();
        let mut total = 0;
        for write in writes {
            write.key.check()?;
            if !keys.insert(&write.key) {
                return invalid("a transaction names one item twice");
            }
            match &write.change {
                Change::Put { value, .. } if value.len() > Self::VALUE_BYTES => {
                    return invalid("a value is larger than 390 KiB");
                }
                Change::Put { value, .. } => total += value.len(),
                Change::Add { amounts, .. } if amounts.is_empty() => {
                    return invalid("an addition names no counter");
                }
                Change::Add { amounts, .. } => {
                    let mut names = HashSet::new();
                    if !amounts.iter().all(|(name, _)| names.insert(name)) {
                        return invalid("an addition names one counter twice");
                    }
                }
                Change::Delete { .. } => {}
            }
        }
        if total > Self::TRANSACTION_BYTES {
            return invalid("a transaction is larger than 3.5 MiB");
        }
        Ok(())
    }
}

/// The items of one partition whose sort keys start with `prefix`.
#[derive(Clone, Debug)]
pub struct Query {
    pub partition: String,
    pub prefix: String,
    /// Continue past this sort key, in the query's direction. It starts with `prefix`, and no item
    /// need have it.
    pub after: Option<String>,
    pub descending: bool,
    /// At least one.
    pub limit: usize,
}

impl Query {
    /// Everything under `prefix`, in ascending order.
    pub fn new(partition: impl Into<String>, prefix: impl Into<String>) -> Self {
        let (partition, prefix) = (partition.into(), prefix.into());
        Self { partition, prefix, after: None, descending: false, limit: usize::MAX }
    }

    /// Refuses a query that breaks the rules of its fields. Every adapter calls this first.
    pub fn check(&self) -> Result<(), StoreError> {
        let invalid = |why: &str| Err(StoreError::Invalid(why.into()));
        if !(1..=Key::PARTITION_BYTES).contains(&self.partition.len())
            || self.prefix.len() > Key::SORT_BYTES
            || self.after.as_ref().is_some_and(|at| !(1..=Key::SORT_BYTES).contains(&at.len()))
        {
            invalid("a key is empty or too long")
        } else if self.after.as_ref().is_some_and(|at| !at.starts_with(&self.prefix)) {
            invalid("a query continues from outside its prefix")
        } else if self.limit == 0 {
            invalid("a query asks for no items")
        } else {
            Ok(())
        }
    }
}

/// A page holds about 1 MB at most, and may be short or even empty although more follows.
#[derive(Debug)]
pub struct Page {
    pub items: Vec<Item>,
    /// The `after` of the next page. `None` means that nothing follows.
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// An expectation was not met, and nothing was written.
    #[error("the data was changed by someone else")]
    Conflict,
    /// Nothing was written, and trying again may work: throttling, or a clash of transactions.
    #[error("the store is busy: {0}")]
    Busy(String),
    /// The response was lost, so a write may or may not have landed.
    #[error("the store did not answer: {0}")]
    Unanswered(String),
    #[error("the store refuses the request: {0}")]
    Invalid(String),
    /// Nothing was written, and trying again will not help: a missing table, a full disk.
    #[error("the store failed: {0}")]
    Failed(String),
}

/// Reads are strongly consistent and never show an expired item. An adapter makes one attempt at
/// each call: [`Db`](crate::db::Db) does the retrying.
#[async_trait]
pub trait Store: Send + Sync {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError>;

    async fn query(&self, query: &Query) -> Result<Page, StoreError>;

    /// Applies all of `writes` durably, or none of them.
    async fn write(&self, writes: &[Write]) -> Result<(), StoreError>;
}
