//! The directory of owners, from which everything stored can be found.

use serde::{Deserialize, Serialize};

use crate::OwnerId;
use crate::db::{Changes, Db, DbError, Record};
use crate::ports::{Expect, Key, Query};

const PARTITION: &str = "owners";

#[derive(Serialize, Deserialize)]
struct Entry {
    owner: OwnerId,
}

impl Record for Entry {}

/// Lists `owner`. Call it in the transaction that first stores something of theirs; repeating it
/// is harmless.
pub fn register(changes: &mut Changes, owner: &OwnerId) {
    changes.put(
        Key::new(PARTITION, owner.key()),
        &Entry { owner: owner.clone() },
        Expect::Anything,
    );
}

/// The same for a write that happens often: all owners share one partition, which a read spares.
pub async fn ensure_registered(
    db: &Db,
    changes: &mut Changes,
    owner: &OwnerId,
) -> Result<(), DbError> {
    if !is_registered(db, owner).await? {
        register(changes, owner);
    }
    Ok(())
}

pub async fn is_registered(db: &Db, owner: &OwnerId) -> Result<bool, DbError> {
    Ok(db.get::<Entry>(&Key::new(PARTITION, owner.key())).await?.is_some())
}

/// The owner whose [`OwnerId::key`] is `key`.
pub async fn find(db: &Db, key: &str) -> Result<Option<OwnerId>, DbError> {
    Ok(db.get::<Entry>(&Key::new(PARTITION, key)).await?.map(|entry| entry.value.owner))
}

/// Takes `owner` off the list, once nothing of theirs is left.
pub fn unregister(changes: &mut Changes, owner: &OwnerId) {
    changes.delete(Key::new(PARTITION, owner.key()), Expect::Anything);
}

/// Up to `limit` owners that follow `after`, in a fixed but meaningless order.
pub async fn list(db: &Db, after: Option<&OwnerId>, limit: usize) -> Result<Vec<OwnerId>, DbError> {
    let query = Query { after: after.map(OwnerId::key), limit, ..Query::new(PARTITION, "") };
    Ok(db.query::<Entry>(query).await?.into_iter().map(|entry| entry.value.owner).collect())
}
