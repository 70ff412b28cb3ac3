//! One person's identities, joined. Each keeps its conversations, and all use the data of one, their home.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::ports::{Expect, Key, Query};
use crate::{Area, OwnerId, id};

pub const CODE_LASTS: Duration = Duration::from_secs(10 * 60);
const PARTITION: &str = "links";
/// Without the characters that are mistaken for each other.
const ALPHABET: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
const CODE_CHARS: u32 = 10;

#[derive(Serialize, Deserialize)]
struct Link {
    home: OwnerId,
}

impl Record for Link {}

#[derive(Debug, PartialEq, Eq)]
pub enum Joining {
    Joined,
    /// A group is nobody in particular.
    InGroup,
    /// The code is wrong, used or expired.
    NoSuchCode,
    /// Both are the same identity, or are joined already.
    Same,
    /// The joining identity has data or links of its own, which joining would hide.
    InUse,
}

/// The owner of the holdings, watchlist, memory and tasks that `speaker` uses.
pub async fn home(db: &Db, speaker: &OwnerId) -> Result<OwnerId, DbError> {
    let link = db.get::<Link>(&key(speaker)).await?;
    Ok(link.map_or_else(|| speaker.clone(), |link| link.value.home))
}

/// A code of 50 random bits with which another identity can join `speaker`. `None` in a group.
pub async fn offer(db: &Db, speaker: &OwnerId) -> Result<Option<String>, DbError> {
    if speaker.principal().is_group() {
        return Ok(None);
    }
    let bits = id::unique();
    let code: String = (0..CODE_CHARS)
        .map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize % 32]))
        .collect();
    let link = Link { home: home(db, speaker).await?.without_rights() };
    let mut changes = Changes::default();
    changes.put_until(code_key(&code), &link, Expect::Absent, db.clock().after(CODE_LASTS));
    db.commit(changes).await?;
    Ok(Some(code))
}

pub async fn join(db: &Db, speaker: &OwnerId, code: &str) -> Result<Joining, DbError> {
    let offer = db.get::<Link>(&code_key(&code.to_uppercase())).await?;
    let mut changes = Changes::default();
    if speaker.principal().is_group() {
        // Everyone there has now seen it.
        if let Some(offer) = &offer {
            changes.remove(offer);
            db.try_commit(changes).await?;
        }
        return Ok(Joining::InGroup);
    }
    let Some(offer) = offer else { return Ok(Joining::NoSuchCode) };
    // The offering identity may have joined another since, and links must not form chains.
    let (target, current) = tokio::try_join!(home(db, &offer.value.home), home(db, speaker))?;
    if target == current {
        return Ok(Joining::Same);
    }
    if target != offer.value.home {
        return Ok(Joining::NoSuchCode);
    }
    if has_data(db, speaker).await? || !concerning(db, speaker).await?.is_empty() {
        return Ok(Joining::InUse);
    }
    changes.remove(&offer).put(key(speaker), &offer.value, Expect::Absent);
    super::owners::register(&mut changes, speaker);
    Ok(if db.try_commit(changes).await? { Joining::Joined } else { Joining::NoSuchCode })
}

/// Parts `owner` from its home, and from those whose home it is. Returns how many links that was.
pub async fn forget(db: &Db, owner: &OwnerId) -> Result<usize, DbError> {
    let links = concerning(db, owner).await?;
    db.remove_all(&links).await?;
    Ok(links.len())
}

/// This reads every link, which only joining, parting and deletion do.
async fn concerning(db: &Db, owner: &OwnerId) -> Result<Vec<Stored<Link>>, DbError> {
    let mut links = db.query::<Link>(Query::new(PARTITION, "")).await?;
    let own = key(owner);
    links.retain(|link| *link.key() == own || link.value.home == *owner);
    Ok(links)
}

async fn has_data(db: &Db, owner: &OwnerId) -> Result<bool, DbError> {
    for area in Area::ALL {
        if !db.is_empty(&owner.area(*area)).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn key(speaker: &OwnerId) -> Key {
    Key::new(PARTITION, speaker.key())
}

fn code_key(code: &str) -> Key {
    Key::new("link-codes", id::digest(&[code]))
}
