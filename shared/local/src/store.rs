//! The store as a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};
use xclaw_core::Clock;
use xclaw_core::ports::{
    Change, Expect, Item, Key, Page, Query, Revision, Store, StoreError, Write,
};

use crate::database::{Database, failure};

const PAGE_BYTES: usize = 1024 * 1024;
const COUNTERS: Revision = Revision(0);

const GET: &str = "SELECT revision, value FROM items
    WHERE partition = ?1 AND sort = ?2 AND (expires IS NULL OR expires > ?3)";
const REVISION: &str = "SELECT revision FROM items
    WHERE partition = ?1 AND sort = ?2 AND (expires IS NULL OR expires > ?3)";
const ASCENDING: &str = "SELECT revision, value, sort FROM items
    WHERE partition = ?1 AND sort >= ?2 AND sort < ?3 AND (expires IS NULL OR expires > ?4)
    ORDER BY sort";
const DESCENDING: &str = "SELECT revision, value, sort FROM items
    WHERE partition = ?1 AND sort >= ?2 AND sort < ?3 AND (expires IS NULL OR expires > ?4)
    ORDER BY sort DESC";
const PUT: &str = "INSERT INTO items (partition, sort, revision, expires, value)
    VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET revision = ?3, expires = ?4, value = ?5";
const DELETE: &str = "DELETE FROM items WHERE partition = ?1 AND sort = ?2";

pub(crate) struct SqliteStore {
    database: Arc<Database>,
    clock: Arc<dyn Clock>,
}

impl SqliteStore {
    pub(crate) fn new(database: Arc<Database>, clock: Arc<dyn Clock>) -> Self {
        Self { database, clock }
    }
}

#[async_trait]
impl Store for SqliteStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        key.check()?;
        self.database.read(|connection| get(connection, key, self.clock.now())).await
    }

    async fn query(&self, query: &Query) -> Result<Page, StoreError> {
        query.check()?;
        self.database.read(|connection| page(connection, query, self.clock.now())).await
    }

    async fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        Write::check_all(writes)?;
        if writes.is_empty() {
            return Ok(());
        }
        let (writes, clock) = (writes.to_vec(), self.clock.clone());
        let apply_all = move |connection: &Connection| {
            let now = clock.now();
            writes.iter().try_for_each(|write| apply(connection, write, now))
        };
        self.database.write(apply_all).await
    }
}

fn get(connection: &Connection, key: &Key, now: Timestamp) -> rusqlite::Result<Option<Item>> {
    let mut statement = connection.prepare_cached(GET)?;
    let found = statement.query_row((&key.partition, &key.sort, now.as_second()), |row| {
        Ok(Item { key: key.clone(), revision: revision(row)?, value: row.get(1)? })
    });
    found.optional()
}

fn page(connection: &Connection, query: &Query, now: Timestamp) -> rusqlite::Result<Page> {
    // No UTF-8 text holds 0xff, and nothing sorts between a text and itself followed by 0x00.
    let prefix = query.prefix.as_bytes();
    let (mut from, mut before) = (prefix.to_vec(), [prefix, b"\xff"].concat());
    match &query.after {
        Some(after) if query.descending => before = after.as_bytes().to_vec(),
        Some(after) => from = [after.as_bytes(), b"\0"].concat(),
        None => {}
    }
    let (from, before) = (ValueRef::Text(&from), ValueRef::Text(&before));
    let mut statement =
        connection.prepare_cached(if query.descending { DESCENDING } else { ASCENDING })?;
    let mut rows = statement.query((&query.partition, from, before, now.as_second()))?;

    let (mut items, mut bytes) = (Vec::<Item>::new(), 0);
    while let Some(row) = rows.next()? {
        if items.len() == query.limit || bytes >= PAGE_BYTES {
            return Ok(Page { next: items.last().map(|last| last.key.sort.clone()), items });
        }
        let key = Key::new(&query.partition, row.get::<_, String>(2)?);
        let item = Item { key, revision: revision(row)?, value: row.get(1)? };
        bytes += item.key.partition.len() + item.key.sort.len() + item.value.len();
        items.push(item);
    }
    Ok(Page { items, next: None })
}

fn apply(connection: &Connection, write: &Write, now: Timestamp) -> Result<(), StoreError> {
    let key = &write.key;
    let put = |value: &str, revision: Revision, expires: Option<Timestamp>| {
        let expires = expires.map(Timestamp::as_second);
        let row = (&key.partition, &key.sort, revision.0.cast_signed(), expires, value);
        connection.prepare_cached(PUT)?.execute(row)
    };
    let outcome = match &write.change {
        Change::Put { value, revision, expires, expect } => {
            require(connection, key, *expect, now)?;
            put(value, *revision, *expires)
        }
        Change::Delete { expect } => {
            require(connection, key, *expect, now)?;
            let delete = connection.prepare_cached(DELETE);
            delete.and_then(|mut delete| delete.execute((&key.partition, &key.sort)))
        }
        Change::Add { amounts, expires, only_below } => {
            let current = get(connection, key, now).map_err(failure)?;
            put(&add(current.as_ref(), amounts, *only_below)?, COUNTERS, *expires)
        }
    };
    outcome.map(drop).map_err(failure)
}

fn require(
    connection: &Connection,
    key: &Key,
    expect: Expect,
    now: Timestamp,
) -> Result<(), StoreError> {
    let wanted = match expect {
        Expect::Anything => return Ok(()),
        Expect::Absent => None,
        Expect::Revision(revision) => Some(revision),
    };
    let mut statement = connection.prepare_cached(REVISION).map_err(failure)?;
    let found = statement.query_row((&key.partition, &key.sort, now.as_second()), revision);
    if found.optional().map_err(failure)? == wanted { Ok(()) } else { Err(StoreError::Conflict) }
}

/// The value of a set of counters after an addition.
fn add(
    current: Option<&Item>,
    amounts: &[(&'static str, i64)],
    only_below: Option<(&'static str, i64)>,
) -> Result<String, StoreError> {
    let damaged = |_| StoreError::Failed("a set of counters is damaged".into());
    let mut counters: BTreeMap<String, i64> = match current {
        None => BTreeMap::new(),
        Some(item) if item.revision != COUNTERS => return Err(StoreError::Conflict),
        Some(item) => serde_json::from_str(&item.value).map_err(damaged)?,
    };
    if only_below.is_some_and(|(name, limit)| counters.get(name).is_some_and(|&n| n >= limit)) {
        return Err(StoreError::Conflict);
    }
    for &(name, amount) in amounts {
        let counter = counters.entry(name.to_owned()).or_default();
        *counter = counter.saturating_add(amount);
    }
    serde_json::to_string(&counters).map_err(damaged)
}

fn revision(row: &rusqlite::Row) -> rusqlite::Result<Revision> {
    Ok(Revision(row.get::<_, i64>(0)?.cast_unsigned()))
}
