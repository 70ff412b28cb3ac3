//! Writing everything lasting to one file.

use std::fs::File;

use sha2::{Digest, Sha256};
use xclaw_core::OwnerId;
use xclaw_core::db::Db;
use xclaw_core::repo::owners;

use crate::archive::{Counts, Line, Table, Writer};
use crate::{MovingError, label, pieces};

const ATTEMPTS: usize = 8;
const OWNERS_AT_ONCE: usize = 100;

/// Replaces the content of `file` with one owner's data, or with everyone's and the shared tables.
pub async fn export(db: &Db, only: Option<&OwnerId>, file: &File) -> Result<Counts, MovingError> {
    let mut writer = Writer::start(file, db.clock().now())?;
    if let Some(owner) = only {
        if !owners::is_registered(db, owner).await? {
            return Err(MovingError::NoSuchOwner(label(owner)));
        }
        write_owner(db, owner, &mut writer).await?;
        return writer.finish();
    }
    let mut page = owners::list(db, None, OWNERS_AT_ONCE).await?;
    while let Some(last) = page.last() {
        for owner in &page {
            write_owner(db, owner, &mut writer).await?;
        }
        page = owners::list(db, Some(last), OWNERS_AT_ONCE).await?;
    }
    for table in Table::ALL {
        write_table(db, table, &mut writer).await?;
    }
    writer.finish()
}

/// Read twice like an owner, or the track record's totals could be of another moment than its scores.
async fn write_table(db: &Db, table: Table, writer: &mut Writer<'_>) -> Result<(), MovingError> {
    for _ in 0..ATTEMPTS {
        let (start, mut written, mut reread) = (writer.mark(), Sha256::new(), Sha256::new());
        pieces::each_record(db, table.partition(), |sort, record| {
            written.update([&sort, record.json.get()].concat());
            writer.write(&Line::Shared { table, sort, record })
        })
        .await?;
        pieces::each_record(db, table.partition(), |sort, record| {
            reread.update([&sort, record.json.get()].concat());
            Ok(())
        })
        .await?;
        if written.finalize() == reread.finalize() {
            return Ok(());
        }
        writer.back_to(start)?;
    }
    Err(MovingError::Busy(table.partition().into()))
}

/// The store has no snapshots, but two readings that agree are one. Without that, a ledger's head
/// could be written with the entries of another moment, or a conversation's with later messages.
async fn write_owner(db: &Db, owner: &OwnerId, writer: &mut Writer<'_>) -> Result<(), MovingError> {
    for _ in 0..ATTEMPTS {
        let (start, mut written, mut reread) = (writer.mark(), Sha256::new(), Sha256::new());
        writer.write(&Line::Owner(owner.clone()))?;
        pieces::walk(db, owner, |piece| {
            written.update(piece.fingerprint()?);
            writer.write(&Line::Piece(piece))
        })
        .await?;
        pieces::walk(db, owner, |piece| piece.fingerprint().map(|it| reread.update(it))).await?;
        if written.finalize() == reread.finalize() {
            return Ok(());
        }
        writer.back_to(start)?;
    }
    Err(MovingError::Busy(label(owner)))
}
