//! Typed, versioned records over the [`Store`], with retries and with large values kept in [`Blobs`].

mod changes;
mod envelope;
mod raw;
mod retry;

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use changes::Changes;
pub use raw::{Raw, RawPage};

use crate::Clock;
use crate::ports::{
    BlobError, BlobKey, Blobs, Expect, Item, Key, Query, Revision, Store, StoreError, Write,
};

/// A type that is kept in the store.
pub trait Record: Serialize + DeserializeOwned {
    /// Raise this when an older program could misread the record. Older versions must still
    /// deserialise.
    const VERSION: u32 = 1;
}

/// A record as it was read, which is what a conditional write needs.
#[derive(Clone, Debug)]
pub struct Stored<T> {
    pub value: T,
    key: Key,
    revision: Revision,
    blob: Option<BlobKey>,
}

impl<T> Stored<T> {
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Holds as long as nobody has written the record since it was read.
    pub fn unchanged(&self) -> Expect {
        Expect::Revision(self.revision)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DbError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Blob(#[from] BlobError),
    #[error("record {0} was written by a newer XClaw; upgrade to open it")]
    Newer(String),
    #[error("record {0} is damaged: {1}")]
    Damaged(String, String),
}

impl DbError {
    /// Whether a write lost a race, so that reading again and retrying may work.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(StoreError::Conflict))
    }
}

/// The way into the store for every repository. Clones share the adapters.
#[derive(Clone)]
pub struct Db {
    store: Arc<dyn Store>,
    blobs: Arc<dyn Blobs>,
    clock: Arc<dyn Clock>,
}

impl Db {
    pub fn new(store: Arc<dyn Store>, blobs: Arc<dyn Blobs>, clock: Arc<dyn Clock>) -> Self {
        Self { store, blobs, clock }
    }

    pub fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    pub(crate) fn blobs(&self) -> &dyn Blobs {
        &*self.blobs
    }

    pub fn shared_clock(&self) -> Arc<dyn Clock> {
        Arc::clone(&self.clock)
    }

    pub async fn get<T: Record>(&self, key: &Key) -> Result<Option<Stored<T>>, DbError> {
        match retry::read(|| self.store.get(key)).await? {
            Some(item) => self.open(item).await,
            None => Ok(None),
        }
    }

    /// Up to `query.limit` records, over as many pages as that takes.
    pub async fn query<T: Record>(&self, query: Query) -> Result<Vec<Stored<T>>, DbError> {
        let mut records = Vec::new();
        for item in self.items(query).await? {
            records.extend(self.open(item).await?);
        }
        Ok(records)
    }

    /// Like [`Self::query`], but a record that cannot be read is logged and left out.
    pub async fn query_readable<T: Record>(&self, query: Query) -> Result<Vec<Stored<T>>, DbError> {
        let mut records = Vec::new();
        for item in self.items(query).await? {
            match self.open(item).await {
                Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
                    tracing::error!(%error, "a record is passed over");
                }
                record => records.extend(record?),
            }
        }
        Ok(records)
    }

    /// An item counts whether or not it can be read.
    pub async fn is_empty(&self, partition: &str) -> Result<bool, DbError> {
        Ok(self.items(Query { limit: 1, ..Query::new(partition, "") }).await?.is_empty())
    }

    /// The sets of counters that `query` finds, each with its sort key.
    pub async fn counters<T: DeserializeOwned>(
        &self,
        query: Query,
    ) -> Result<Vec<(String, T)>, DbError> {
        let parse = |item: Item| {
            let counters = envelope::parse(&item.key, &item.value)?;
            Ok((item.key.sort, counters))
        };
        self.items(query).await?.into_iter().map(parse).collect()
    }

    /// Applies all of `changes` once, or none of them. Every record put gets the returned revision.
    pub async fn commit(&self, changes: Changes) -> Result<Revision, DbError> {
        let revision = Revision(crate::id::unique().max(1));
        let sealed = changes.seal(revision, self.clock())?;
        for (key, content) in &sealed.spilled {
            self.blobs.put(key, content.clone()).await?;
        }
        let outcome = retry::write(&*self.store, &sealed.writes).await;
        match &outcome {
            Ok(()) => self.discard(&sealed.outdated).await,
            // The write may yet land, and would then need its blobs.
            Err(StoreError::Unanswered(_)) => {}
            Err(_) => {
                let unused: Vec<_> = sealed.spilled.into_iter().map(|(key, _)| key).collect();
                self.discard(&unused).await;
            }
        }
        outcome?;
        Ok(revision)
    }

    /// Like [`Self::commit`], for a write that may lose a race. `false` means that it did.
    pub async fn try_commit(&self, changes: Changes) -> Result<bool, DbError> {
        match self.commit(changes).await {
            Ok(_) => Ok(true),
            Err(error) if error.is_conflict() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Deletes any number of records that nobody else writes, with their blobs. It is not atomic.
    pub async fn remove_all<T: Sync>(&self, records: &[Stored<T>]) -> Result<(), DbError> {
        for batch in records.chunks(Write::TRANSACTION_ITEMS) {
            let mut changes = Changes::default();
            for record in batch {
                changes.remove(record);
            }
            self.commit(changes).await?;
        }
        Ok(())
    }

    /// Deletes a whole partition with its blobs. It is not atomic, and is safe to repeat.
    pub async fn purge(&self, partition: &str) -> Result<(), DbError> {
        self.purge_except(partition, |_| false).await
    }

    /// Like [`Self::purge`], but leaves the items whose sort keys `keep` accepts. They must be small,
    /// because every blob goes.
    pub async fn purge_except(
        &self,
        partition: &str,
        keep: impl Fn(&str) -> bool,
    ) -> Result<(), DbError> {
        let mut after = None;
        loop {
            let limit = Write::TRANSACTION_ITEMS;
            let items = self.items(Query { after, limit, ..Query::new(partition, "") }).await?;
            let Some(last) = items.last() else { break };
            after = Some(last.key.sort.clone());
            let mut changes = Changes::default();
            for item in items {
                if !keep(&item.key.sort) {
                    changes.delete(item.key, Expect::Anything);
                }
            }
            if !changes.is_empty() {
                self.commit(changes).await?;
            }
        }
        for expiring in [false, true] {
            for key in self.blobs.list(&envelope::folder(partition, expiring)?).await? {
                self.blobs.delete(&key).await?;
            }
        }
        Ok(())
    }

    async fn items(&self, mut query: Query) -> Result<Vec<Item>, DbError> {
        let mut items = Vec::new();
        while query.limit > 0 {
            let page = retry::read(|| self.store.query(&query)).await?;
            query.limit = query.limit.saturating_sub(page.items.len());
            items.extend(page.items);
            query.after = page.next;
            if query.after.is_none() {
                break;
            }
        }
        Ok(items)
    }

    async fn open<T: Record>(&self, mut item: Item) -> Result<Option<Stored<T>>, DbError> {
        loop {
            let (value, blob) = match envelope::open(&item)? {
                envelope::Content::Inline(value) => (value, None),
                envelope::Content::Spilled(blob) => match self.blobs.get(&blob).await? {
                    Some(bytes) => {
                        (envelope::parse(&item.key, &String::from_utf8_lossy(&bytes))?, Some(blob))
                    }
                    // A writer may have replaced the record, and its blob, since we read the item.
                    None => match retry::read(|| self.store.get(&item.key)).await? {
                        None => return Ok(None),
                        Some(newer) if newer.revision != item.revision => {
                            item = newer;
                            continue;
                        }
                        Some(_) => return Err(envelope::damaged(&item.key, "its blob is missing")),
                    },
                },
            };
            return Ok(Some(Stored { value, key: item.key, revision: item.revision, blob }));
        }
    }

    async fn discard(&self, keys: &[BlobKey]) {
        for key in keys {
            if let Err(error) = self.blobs.delete(key).await {
                tracing::warn!(%error, blob = key.as_str(), "an unused blob was left behind");
            }
        }
    }
}
