//! How the ledger lies in its partition.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::{Area, OwnerId};

use super::{Account, Fact, Origin};

/// About 200 KB, which is half of what an item may hold.
pub(super) const CHUNK_ROWS: usize = 1000;
const BATCHES: &str = "batch#";
const BATCHES_AT_A_TIME: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub fact: Fact,
    /// The hash of its fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub print: Option<String>,
    /// Its row in the file, until it is booked.
    #[serde(skip)]
    pub number: Option<usize>,
}

/// A batch stands for as long as this record exists.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub id: u64,
    pub origin: Origin,
    pub booked_at: Timestamp,
    pub rows: Rows,
    /// The earlier batches that hold rows of this one's file, which it therefore skipped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leans_on: Vec<u64>,
}

impl Record for Header {}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rows {
    Inline(Vec<Row>),
    Staged { stage: u64, count: usize },
}

impl Header {
    pub(super) fn count(&self) -> usize {
        match &self.rows {
            Rows::Inline(rows) => rows.len(),
            Rows::Staged { count, .. } => *count,
        }
    }

    pub(super) fn chunks(&self) -> usize {
        self.count().div_ceil(CHUNK_ROWS)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Chunk(pub Vec<Row>);

impl Record for Chunk {}

/// The snapshot as it was read. Every change rewrites it, so it orders all of an owner's bookings.
pub(super) struct Seen(Option<Stored<Account>>);

impl Seen {
    pub(super) fn is_first(&self) -> bool {
        self.0.is_none()
    }
}

/// One owner's ledger in the store.
pub(super) struct Shelf<'a> {
    pub db: &'a Db,
    partition: String,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(db: &'a Db, owner: &OwnerId) -> Self {
        Self { db, partition: owner.area(Area::Ledger) }
    }

    pub(super) fn key(&self, sort: impl Into<String>) -> Key {
        Key::new(&self.partition, sort)
    }

    pub(super) fn under(&self, prefix: impl Into<String>) -> Query {
        Query::new(&self.partition, prefix)
    }

    pub(super) fn header_key(&self, id: u64) -> Key {
        self.key(format!("{BATCHES}{id:012}"))
    }

    pub(super) fn chunk_prefix(stage: u64) -> String {
        format!("rows#{stage:016x}#")
    }

    pub(super) fn chunk_key(&self, stage: u64, index: usize) -> Key {
        self.key(format!("{}{index:04}", Self::chunk_prefix(stage)))
    }

    pub(super) async fn account(&self) -> Result<(Account, Seen), DbError> {
        let mut stored = self.db.get::<Account>(&self.key("account")).await?;
        let account = stored.as_mut().map(|stored| std::mem::take(&mut stored.value));
        Ok((account.unwrap_or_default(), Seen(stored)))
    }

    pub(super) fn put_account(&self, changes: &mut Changes, seen: Seen, account: &Account) {
        match seen.0 {
            Some(mut stored) => {
                stored.value.clone_from(account);
                changes.replace(&stored)
            }
            None => changes.put(self.key("account"), account, Expect::Absent),
        };
    }

    /// Up to `limit` batches that follow the one with the id `after`.
    pub(super) async fn headers(
        &self,
        after: Option<u64>,
        descending: bool,
        limit: usize,
    ) -> Result<Vec<Stored<Header>>, DbError> {
        let after = after.map(|id| self.header_key(id).sort);
        self.db.query(Query { after, descending, limit, ..self.under(BATCHES) }).await
    }

    pub(super) async fn chunk(&self, header: &Header, index: usize) -> Result<Vec<Row>, DbError> {
        let key = match &header.rows {
            Rows::Inline(rows) => return Ok(rows.clone()),
            Rows::Staged { stage, .. } => self.chunk_key(*stage, index),
        };
        match self.db.get::<Chunk>(&key).await? {
            Some(chunk) => Ok(chunk.value.0),
            None => Err(DbError::Damaged(key.sort, "it is missing".into())),
        }
    }

    /// Visits the rows of the batches up to `last` in the order of booking, a chunk in memory at a time.
    pub(super) async fn scan(
        &self,
        last: u64,
        mut visit: impl FnMut(&Header, Row),
    ) -> Result<(), DbError> {
        let mut after = 0;
        while after < last {
            let headers = self.headers(Some(after), false, BATCHES_AT_A_TIME).await?;
            after = headers.last().map_or(last, |header| header.value.id);
            for header in headers.iter().map(|it| &it.value).filter(|it| it.id <= last) {
                for index in 0..header.chunks() {
                    self.chunk(header, index).await?.into_iter().for_each(|row| visit(header, row));
                }
            }
        }
        Ok(())
    }
}
