//! Reading an export back, into a store of either kind.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db, Raw};
use xclaw_core::ports::{Expect, Key, Write};
use xclaw_core::repo::{files, owners, sessions, usage};

use crate::archive::{Counts, Line, Reader, Table};
use crate::pieces::{self, Fingerprint, Piece};
use crate::{MovingError, label};

/// An export that has been read to its end and found whole.
pub struct Checked {
    file: File,
    /// By owner's key.
    pieces: HashMap<String, HashSet<Fingerprint>>,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Restored {
    /// What was not there yet.
    pub added: Counts,
    /// Owners who have data here that the file does not. Nothing of theirs was written.
    pub refused: Vec<OwnerId>,
    /// Users, links, calls and skills that were not written, because they differ here or concern such an owner.
    pub refused_shared: u64,
}

#[derive(Deserialize)]
struct Link {
    home: OwnerId,
}

impl Checked {
    /// Reads the whole file. It needs no store, so a bad file leaves none changed.
    pub fn read(file: File) -> Result<Self, MovingError> {
        let mut reader = Reader::start(&file)?;
        let (mut pieces, mut current) = (HashMap::<_, HashSet<_>>::new(), None);
        while let Some(line) = reader.next()? {
            let sound = match (line, &current) {
                (Line::Owner(owner), _) => {
                    let key = current.insert(owner).key();
                    pieces.insert(key, HashSet::new()).is_none()
                }
                (Line::Piece(piece), Some(owner)) => {
                    belongs(&piece, owner)
                        && pieces.entry(owner.key()).or_default().insert(piece.fingerprint()?)
                }
                (Line::Shared { table, sort, .. }, _) => {
                    Key::new(table.partition(), sort).check().is_ok()
                }
                (Line::Piece(_), None) | (Line::End { .. }, _) => false,
            };
            if !sound {
                return Err(reader.damaged("it does not belong there"));
            }
        }
        Ok(Self { file, pieces })
    }

    /// Adds what `db` lacks, for each owner who has nothing there that the file does not have too.
    /// So it overwrites nothing, and takes up where an earlier attempt stopped.
    pub async fn restore(&self, db: &Db) -> Result<Restored, MovingError> {
        let mut reader = Reader::start(&self.file)?;
        let (mut restored, mut target) = (Restored::default(), None::<Target>);
        let mut shared = Vec::new();
        loop {
            let line = reader.next()?;
            if let Some(Line::Piece(piece)) = line {
                if let Some(target) = &mut target {
                    target.add(piece, &mut restored.added).await?;
                }
                continue;
            }
            if let Some(mut finished) = target.take() {
                finished.flush().await?;
            }
            match line {
                Some(Line::Owner(owner)) => target = self.target(db, owner, &mut restored).await?,
                Some(Line::Shared { table, sort, record }) => shared.push((table, sort, record)),
                _ => break,
            }
        }
        self.restore_shared(db, shared, &mut restored).await?;
        Ok(restored)
    }

    async fn target<'a>(
        &self,
        db: &'a Db,
        owner: OwnerId,
        restored: &mut Restored,
    ) -> Result<Option<Target<'a>>, MovingError> {
        let mut present = HashSet::new();
        pieces::walk(db, &owner, |piece| piece.fingerprint().map(|it| present.extend([it])))
            .await?;
        if !self.pieces.get(&owner.key()).is_some_and(|all| present.is_subset(all)) {
            restored.refused.push(owner);
            return Ok(None);
        }
        let mut target = Target { db, owner, present, batch: Changes::default(), items: 0 };
        owners::ensure_registered(db, &mut target.batch, &target.owner).await?;
        target.items = usize::from(!target.batch.is_empty());
        restored.added.owners += target.items as u64;
        Ok(Some(target))
    }

    async fn restore_shared(
        &self,
        db: &Db,
        shared: Vec<(Table, String, Raw)>,
        restored: &mut Restored,
    ) -> Result<(), MovingError> {
        let mut present = HashMap::new();
        for table in Table::ALL {
            pieces::each_record(db, table.partition(), |sort, record| {
                present.insert(Key::new(table.partition(), sort), record);
                Ok(())
            })
            .await?;
        }
        // A link would hide the data that one of these has here, or show it to someone else.
        let mut strangers: HashSet<_> = restored.refused.iter().map(OwnerId::key).collect();
        if shared.iter().any(|(table, ..)| *table == Table::Links) {
            let here = owners::list(db, None, usize::MAX).await?;
            strangers
                .extend(here.iter().map(OwnerId::key).filter(|it| !self.pieces.contains_key(it)));
        }
        let differs = |which| {
            shared.iter().filter(|(table, ..)| *table == which).any(|(table, sort, record)| {
                let here = present.get(&Key::new(table.partition(), sort));
                here.is_some_and(|it| it.json.get() != record.json.get())
            })
        };
        // A user's token is a record of its own, and must not come back for one who was revoked here.
        // A skill's files are of no use without its place in the index.
        let (users_differ, skills_differ) = (differs(Table::Users), differs(Table::Skills));
        // Totals are true only of the calls that they were summed from, so two records never mix.
        let calls_here = present.keys().filter(|key| key.partition == Table::Calls.partition());
        let calls_alike = shared.iter().filter(|(table, sort, record)| {
            let here = present.get(&Key::new(table.partition(), sort));
            *table == Table::Calls && here.is_some_and(|it| it.json.get() == record.json.get())
        });
        let calls_differ = calls_here.count() > calls_alike.count();
        for (table, sort, record) in shared {
            let home = serde_json::from_str(record.json.get()).map(|link: Link| link.home.key());
            let mixes = match table {
                Table::Users => users_differ,
                Table::Calls => calls_differ,
                Table::Skills => skills_differ,
                Table::Links => {
                    strangers.contains(&sort) || home.is_ok_and(|it| strangers.contains(&it))
                }
            };
            let key = Key::new(table.partition(), sort);
            match present.get(&key) {
                Some(same) if same.json.get() == record.json.get() => {}
                None if !mixes => {
                    let mut changes = Changes::default();
                    changes.put_raw(key, &record, Expect::Absent);
                    db.commit(changes).await?;
                    restored.added.records += 1;
                }
                Some(_) | None => restored.refused_shared += 1,
            }
        }
        Ok(())
    }
}

fn belongs(piece: &Piece, owner: &OwnerId) -> bool {
    match piece {
        Piece::Record { place, sort, .. } => place
            .partition(owner)
            .is_some_and(|partition| Key::new(partition, sort).check().is_ok()),
        Piece::Session(session) => session.owner == *owner,
        Piece::Usage { .. } => true,
        Piece::File { id, base64 } => {
            id.starts_with(&owner.short_key()) && BASE64_STANDARD.decode(base64).is_ok()
        }
    }
}

/// One owner's data on its way into the store, in the file's order.
struct Target<'a> {
    db: &'a Db,
    owner: OwnerId,
    present: HashSet<Fingerprint>,
    batch: Changes,
    items: usize,
}

impl Target<'_> {
    async fn add(&mut self, piece: Piece, added: &mut Counts) -> Result<(), MovingError> {
        if self.present.contains(&piece.fingerprint()?) {
            return Ok(());
        }
        let changed = || MovingError::Damaged("it changed while it was read".into());
        let mut changes = Changes::default();
        match &piece {
            Piece::Record { place, sort, record } => {
                let partition = place.partition(&self.owner).ok_or_else(changed)?;
                changes.put_raw(Key::new(partition, sort), record, Expect::Absent);
            }
            Piece::Session(session) => sessions::insert(&mut changes, session),
            Piece::Usage { day, usage } => {
                usage::restore(self.db, &mut changes, &self.owner, *day, *usage);
                if changes.is_empty() {
                    return Ok(());
                }
            }
            Piece::File { id, base64 } => {
                // The owner must be in the directory before anything of theirs is stored.
                self.flush().await?;
                let content = BASE64_STANDARD.decode(base64).map_err(|_| changed())?;
                files::save(self.db, &self.owner, id, "", content.into()).await?;
            }
        }
        added.add(&Line::Piece(piece));
        self.batch.append(changes);
        self.items += 1;
        // A day's usage is two items.
        if self.items * 2 >= Write::TRANSACTION_ITEMS {
            self.flush().await?;
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<(), MovingError> {
        self.items = 0;
        let batch = std::mem::take(&mut self.batch);
        if batch.is_empty() || self.db.try_commit(batch).await? {
            Ok(())
        } else {
            Err(MovingError::Busy(label(&self.owner)))
        }
    }
}
