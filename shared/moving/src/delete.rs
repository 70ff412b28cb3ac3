//! Removing everything of one owner's.

use xclaw_agent::{Errand, conversations};
use xclaw_core::db::{Changes, Db, DbError};
use xclaw_core::repo::{files, links, logins, owners, sessions};
use xclaw_core::{Area, OwnerId};

const SESSIONS_AT_ONCE: usize = 500;

/// Returns whether the owner had anything. It is not atomic: the directory entry goes last, so a
/// deletion that was cut short can be seen and repeated.
pub async fn delete(db: &Db, owner: &OwnerId) -> Result<bool, DbError> {
    let existed = owners::is_registered(db, owner).await?;
    loop {
        remove_data(db, owner).await?;
        let mut changes = Changes::default();
        owners::unregister(&mut changes, owner);
        db.commit(changes).await?;
        if !has_records(db, owner).await? {
            return Ok(existed);
        }
        // Something was written meanwhile, by a writer who found the owner listed.
        let mut changes = Changes::default();
        owners::register(&mut changes, owner);
        db.commit(changes).await?;
    }
}

async fn remove_data(db: &Db, owner: &OwnerId) -> Result<(), DbError> {
    conversations::erase_turns(db, owner).await?;
    logins::forget(db, owner).await?;
    links::forget(db, owner).await?;
    db.purge(&owner.partition()).await?;
    db.purge(&owner.outbox()).await?;
    db.purge(&Errand::private_partition(owner)).await?;
    let mut page = sessions::list(db, owner.principal(), None, SESSIONS_AT_ONCE).await?;
    while let Some(last) = page.last() {
        for session in page.iter().filter(|session| session.owner == *owner) {
            db.purge(&sessions::partition(owner, session.id)).await?;
            let listing = sessions::find(db, owner.principal(), session.id).await?;
            db.remove_all(listing.as_slice()).await?;
        }
        page = sessions::list(db, owner.principal(), Some(last), SESSIONS_AT_ONCE).await?;
    }
    for area in Area::ALL {
        db.purge(&owner.area(*area)).await?;
    }
    files::remove_all(db, owner).await
}

async fn has_records(db: &Db, owner: &OwnerId) -> Result<bool, DbError> {
    for partition in Area::ALL.iter().map(|area| owner.area(*area)).chain([owner.partition()]) {
        if !db.raw(&partition, None).await?.records.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
