//! Everything lasting of one owner's, piece by piece.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xclaw_agent::conversations;
use xclaw_core::db::{Db, Raw};
use xclaw_core::repo::files;
use xclaw_core::repo::sessions::{self, Session, SessionId};
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::{Area, OwnerId};

use crate::MovingError;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Piece {
    Record { place: Place, sort: String, record: Raw },
    Session(Session),
    Usage { day: Date, usage: Usage },
    File { id: String, base64: String },
}

pub(crate) type Fingerprint = [u8; 32];

impl Piece {
    pub(crate) fn fingerprint(&self) -> Result<Fingerprint, MovingError> {
        Ok(Sha256::digest(serde_json::to_vec(self).map_err(std::io::Error::from)?).into())
    }
}

/// A partition, named from its owner, so that no line of a file can reach anyone else's.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    Own,
    Area(String),
    Session(SessionId),
}

impl Place {
    /// `None` for an area that this version does not have.
    pub(crate) fn partition(&self, owner: &OwnerId) -> Option<String> {
        match self {
            Self::Own => Some(owner.partition()),
            Self::Area(name) => {
                Area::ALL.iter().find(|area| area.name() == name).map(|area| owner.area(*area))
            }
            Self::Session(id) => Some(sessions::partition(owner, *id)),
        }
    }
}

/// Shows `see` each piece, always in the same order. What leads to a piece comes before it, so that
/// all of a half-finished restore can be found.
pub(crate) async fn walk(
    db: &Db,
    owner: &OwnerId,
    mut see: impl FnMut(Piece) -> Result<(), MovingError>,
) -> Result<(), MovingError> {
    each_record(db, &owner.partition(), |sort, record| {
        let record = conversations::without_lease(&sort, record);
        see(Piece::Record { place: Place::Own, sort, record })
    })
    .await?;
    for id in conversations::sessions(db, owner).await? {
        let Some(session) = sessions::find(db, owner.principal(), id).await? else { continue };
        see(Piece::Session(session.value))?;
        each_record(db, &sessions::partition(owner, id), |sort, record| {
            see(Piece::Record { place: Place::Session(id), sort, record })
        })
        .await?;
    }
    for area in Area::ALL {
        each_record(db, &owner.area(*area), |sort, record| {
            see(Piece::Record { place: Place::Area(area.name().into()), sort, record })
        })
        .await?;
    }
    for (day, usage) in usage::days(db, owner).await? {
        see(Piece::Usage { day, usage })?;
    }
    for id in files::list(db, owner).await? {
        if let Some((content, _)) = files::load(db, owner.principal(), &id).await? {
            see(Piece::File { id, base64: BASE64_STANDARD.encode(content) })?;
        }
    }
    Ok(())
}

pub(crate) async fn each_record(
    db: &Db,
    partition: &str,
    mut see: impl FnMut(String, Raw) -> Result<(), MovingError>,
) -> Result<(), MovingError> {
    let mut after = None;
    loop {
        let page = db.raw(partition, after).await?;
        page.records.into_iter().try_for_each(|(sort, record)| see(sort, record))?;
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}
