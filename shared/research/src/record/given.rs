//! The calls that one owner was given. Each is a copy, so their export is whole by itself.

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::ports::{Expect, Key, Query, StoreError};
use xclaw_core::repo::owners;
use xclaw_core::{Area, OwnerId};
use xclaw_finance::Symbol;

use crate::call::Call;

/// Each lost race is another call of the same owner's that was noted.
const ATTEMPTS: usize = 200;

#[derive(Serialize, Deserialize)]
struct Given {
    number: u64,
    call: Call,
}

impl Record for Given {}

/// What a repeat must answer.
#[derive(Serialize, Deserialize)]
struct Seen {
    previous: Option<Call>,
}

impl Record for Seen {}

/// Adds `call` to the list, and returns the one before it on the same stock.
pub(super) async fn note(db: &Db, owner: &OwnerId, call: &Call) -> Result<Option<Call>, DbError> {
    let key = |sort: String| Key::new(owner.area(Area::Calls), sort);
    let seen_key = key(format!("seen#{}", call.id));
    for _ in 0..ATTEMPTS {
        if let Some(seen) = db.get::<Seen>(&seen_key).await? {
            return Ok(seen.value.previous);
        }
        // Read first, so that whatever is noted after this reading takes the number and wins.
        let number = newest(db, owner, None, 1).await?.pop().map_or(1, |last| last.number + 1);
        let seen = Seen { previous: recent(db, owner, Some(&call.symbol), 1).await?.pop() };
        let (given, mut changes) = (Given { number, call: call.clone() }, Changes::default());
        for symbol in [None, Some(&call.symbol)] {
            changes.put(key(format!("{}{number:012}", prefix(symbol))), &given, Expect::Absent);
        }
        changes.put(seen_key.clone(), &seen, Expect::Absent);
        owners::ensure_registered(db, &mut changes, owner).await?;
        if db.try_commit(changes).await? {
            return Ok(seen.previous);
        }
    }
    Err(StoreError::Conflict.into())
}

/// Newest first.
pub(super) async fn recent(
    db: &Db,
    owner: &OwnerId,
    symbol: Option<&Symbol>,
    limit: usize,
) -> Result<Vec<Call>, DbError> {
    Ok(newest(db, owner, symbol, limit).await?.into_iter().map(|given| given.call).collect())
}

async fn newest(
    db: &Db,
    owner: &OwnerId,
    symbol: Option<&Symbol>,
    limit: usize,
) -> Result<Vec<Given>, DbError> {
    let all = Query::new(owner.area(Area::Calls), prefix(symbol));
    let found = db.query(Query { descending: true, limit, ..all }).await?;
    Ok(found.into_iter().map(|stored| stored.value).collect())
}

fn prefix(symbol: Option<&Symbol>) -> String {
    symbol.map_or_else(|| "given#".into(), |symbol| format!("stock#{symbol}#"))
}
