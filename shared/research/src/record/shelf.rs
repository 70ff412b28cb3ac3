//! The shared records, and their keys.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_finance::{Calendar, Symbol};

use super::trade;
use crate::call::Call;

/// A whole export carries it.
const PARTITION: &str = "calls";
/// It sorts last, so a restore makes nothing due before its score and the totals are back.
const WAITING: &str = "waiting#";

impl Record for Call {}

/// A call's place in the index of what is still to score.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Waiting {
    pub id: String,
    pub symbol: Symbol,
    pub made_at: Timestamp,
    pub due: Timestamp,
    /// Of the attempts since the last that worked.
    pub failures: u32,
}

impl Record for Waiting {}

impl Waiting {
    pub(super) fn put(&self, changes: &mut Changes) {
        let sort = format!("{WAITING}{:012}#{}", self.due.as_second(), self.id);
        changes.put(Key::new(PARTITION, sort), self, Expect::Absent);
    }
}

pub(super) fn call_key(id: &str) -> Key {
    Key::new(PARTITION, format!("call#{id}"))
}

pub(super) fn score_key(id: &str) -> Key {
    Key::new(PARTITION, format!("score#{id}"))
}

pub(super) fn places_key(symbol: &Symbol, day: Date) -> Key {
    Key::new(PARTITION, format!("places#{symbol}#{day}"))
}

/// Of one stock, or else of everything.
pub(super) fn totals_key(symbol: Option<&Symbol>) -> Key {
    Key::new(PARTITION, symbol.map_or_else(|| "totals".into(), |it| format!("totals#{it}")))
}

pub(super) async fn read<T: Record>(db: &Db, key: &Key) -> Result<Option<T>, DbError> {
    Ok(db.get(key).await?.map(|stored| stored.value))
}

/// A record, which may not exist yet, with what it takes to write it back unless another has.
pub(super) struct Draft<T> {
    pub value: T,
    key: Key,
    expect: Expect,
}

impl<T: Record + Default> Draft<T> {
    pub(super) async fn open(db: &Db, key: Key) -> Result<Self, DbError> {
        let stored = db.get::<T>(&key).await?;
        let expect = stored.as_ref().map_or(Expect::Absent, Stored::unchanged);
        Ok(Self { value: stored.map(|it| it.value).unwrap_or_default(), key, expect })
    }

    pub(super) fn put(self, changes: &mut Changes) {
        changes.put(self.key, &self.value, self.expect);
    }
}

/// Stores `call` unless its id is taken, and returns the call that has that id.
pub(super) async fn publish(db: &Db, calendar: &Calendar, call: &Call) -> Result<Call, DbError> {
    let Call { id, symbol, made_at, .. } = call.clone();
    let key = call_key(&id);
    if let Some(first) = read(db, &key).await? {
        return Ok(first);
    }
    let first_exit = trade::sessions(calendar, symbol.market(), made_at).nth(1);
    let due = first_exit.map_or(made_at, |session| session.settled);
    let mut changes = Changes::default();
    changes.put(key.clone(), call, Expect::Absent);
    Waiting { id, symbol, made_at, due, failures: 0 }.put(&mut changes);
    match db.commit(changes).await {
        Err(error) if error.is_conflict() => read(db, &key).await?.ok_or(error),
        outcome => outcome.map(|_| call.clone()),
    }
}

/// Up to `limit` of those that have been due longest.
pub(super) async fn due(db: &Db, limit: usize) -> Result<Vec<Stored<Waiting>>, DbError> {
    let mut found =
        db.query_readable::<Waiting>(Query { limit, ..Query::new(PARTITION, WAITING) }).await?;
    found.retain(|waiting| waiting.value.due <= db.clock().now());
    Ok(found)
}
