//! The securities that an owner follows, kept as one record.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::Area;
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::owners;
use xclaw_finance::Symbol;

const MOST_ENTRIES: usize = 500;
const NAME_CHARS: usize = 100;
const NOTES_CHARS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// From 1, and never used again.
    pub id: u64,
    pub symbol: Symbol,
    pub name: Option<String>,
    pub notes: Option<String>,
    pub added_at: Timestamp,
}

/// Why nothing was changed, in words for the owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("自选股已达 {MOST_ENTRIES} 只的上限，请先移除不再关注的。")]
    Full,
    #[error("名称最多 {NAME_CHARS} 字。")]
    LongName,
    #[error("备注最多 {NOTES_CHARS} 字。")]
    LongNotes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct List {
    last_id: u64,
    entries: Vec<Entry>,
}

impl Record for List {}

/// An owner's watchlist as it was read. Change it, and commit [`Watchlist::into_changes`].
pub struct Watchlist {
    owner: OwnerId,
    list: List,
    /// Emptied into `list`, and kept for its revision.
    stored: Option<Stored<List>>,
}

impl Watchlist {
    pub async fn load(db: &Db, owner: &OwnerId) -> Result<Self, DbError> {
        let mut stored = db.get::<List>(&key(owner)).await?;
        let list = stored.as_mut().map(|it| std::mem::take(&mut it.value)).unwrap_or_default();
        Ok(Self { owner: owner.clone(), list, stored })
    }

    /// They conflict if anyone has written the watchlist since it was loaded.
    pub async fn into_changes(self, db: &Db) -> Result<Changes, DbError> {
        let mut changes = Changes::default();
        match self.stored {
            Some(mut stored) => {
                stored.value = self.list;
                changes.replace(&stored);
            }
            None => {
                changes.put(key(&self.owner), &self.list, Expect::Absent);
                owners::ensure_registered(db, &mut changes, &self.owner).await?;
            }
        }
        Ok(changes)
    }

    /// In the order of adding.
    pub fn entries(&self) -> &[Entry] {
        &self.list.entries
    }

    pub fn get(&self, symbol: &Symbol) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.symbol == *symbol)
    }

    /// Returns whether `symbol` is new. One that is there keeps its name and its notes, unless new
    /// ones are given. Blank text gives none.
    pub fn add(
        &mut self,
        symbol: Symbol,
        name: Option<&str>,
        notes: Option<&str>,
        at: Timestamp,
    ) -> Result<bool, Refusal> {
        let name = given(name, NAME_CHARS, Refusal::LongName)?;
        let notes = given(notes, NOTES_CHARS, Refusal::LongNotes)?;
        let List { last_id, entries } = &mut self.list;
        if let Some(entry) = entries.iter_mut().find(|entry| entry.symbol == symbol) {
            entry.name = name.or(entry.name.take());
            entry.notes = notes.or(entry.notes.take());
            return Ok(false);
        }
        if entries.len() >= MOST_ENTRIES {
            return Err(Refusal::Full);
        }
        *last_id += 1;
        entries.push(Entry { id: *last_id, symbol, name, notes, added_at: at });
        Ok(true)
    }

    pub fn remove(&mut self, symbol: &Symbol) -> Option<Entry> {
        let place = self.entries().iter().position(|entry| entry.symbol == *symbol)?;
        Some(self.list.entries.remove(place))
    }
}

fn given(text: Option<&str>, most: usize, refusal: Refusal) -> Result<Option<String>, Refusal> {
    match text.map(str::trim).filter(|text| !text.is_empty()) {
        Some(text) if text.chars().count() > most => Err(refusal),
        text => Ok(text.map(String::from)),
    }
}

fn key(owner: &OwnerId) -> Key {
    Key::new(owner.area(Area::Watchlist), "list")
}
