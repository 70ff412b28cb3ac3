//! An owner's space: the names of their [`files`], in one record, so that the quota is exact.

mod path;

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::path::{BadPath, FilePath, is_sensitive};
use super::files::{self, Attachment};
use super::owners;
use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::limits::UPLOAD_BYTES;
use crate::ports::{Expect, Key, StoreError};
use crate::{Area, OwnerId, id};

pub const QUOTA_BYTES: usize = 500 << 20;
pub const MOST_FILES: usize = 1000;
/// Charts pile up unasked, so they have an allowance of their own. An older one only loses its name.
const MOST_GENERATED: usize = 200;
/// Replies link to the version that they came with.
const EARLIER_VERSIONS: usize = 3;
const ATTEMPTS: u32 = 50;

#[derive(Debug, thiserror::Error)]
pub enum SpaceError {
    #[error("文件超过 {} MiB 的上限", UPLOAD_BYTES >> 20)]
    TooLarge,
    #[error("文件空间已满（上限 {MOST_FILES} 个文件、{} MiB），请先删除一些文件", QUOTA_BYTES >> 20)]
    Full,
    #[error(transparent)]
    Db(#[from] DbError),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub bytes: usize,
    pub modified_at: Timestamp,
    /// Whether a tool made it in passing.
    pub generated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<String>,
}

impl Entry {
    pub fn attachment(&self, path: &str) -> Attachment {
        let name = path.rsplit('/').next().unwrap_or_default();
        Attachment { path: Some(path.to_owned()), ..Attachment::new(self.id.clone(), name, name) }
    }

    fn ids(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.earlier)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Names(BTreeMap<String, Entry>);

impl Record for Names {}

/// The space as it was read, with the changes made to it since.
pub struct Space {
    db: Db,
    owner: OwnerId,
    names: Names,
    stored: Option<Stored<Names>>,
    /// Contents that have lost a name.
    released: Vec<String>,
}

impl Space {
    pub async fn load(db: &Db, owner: &OwnerId) -> Result<Self, DbError> {
        let stored = db.get::<Names>(&key(owner)).await?;
        let names = stored.as_ref().map(|stored| stored.value.clone()).unwrap_or_default();
        Ok(Self { db: db.clone(), owner: owner.clone(), names, stored, released: Vec::new() })
    }

    /// In the order of their paths.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.names.0.iter().map(|(path, entry)| (path.as_str(), entry))
    }

    pub fn get(&self, path: &FilePath) -> Option<&Entry> {
        self.names.0.get(path.as_str())
    }

    /// What counts against [`QUOTA_BYTES`].
    pub fn used_bytes(&self) -> usize {
        self.counted().map(|entry| entry.bytes).sum()
    }

    /// Stores `content` at once, and gives it the name `path` once [`Self::changes`] have landed.
    pub async fn put(&mut self, path: &FilePath, content: Bytes) -> Result<Entry, SpaceError> {
        let mut entry = self.entry(files::id_of(&self.owner, path.name(), &content), content.len());
        if entry.bytes > UPLOAD_BYTES {
            return Err(SpaceError::TooLarge);
        }
        let old = self.get(path).filter(|old| !old.generated);
        if self.counted().count() + usize::from(old.is_none()) > MOST_FILES
            || self.used_bytes() - old.map_or(0, |old| old.bytes) + entry.bytes > QUOTA_BYTES
        {
            return Err(SpaceError::Full);
        }
        entry.earlier.extend(old.into_iter().flat_map(Entry::ids).cloned());
        files::save(&self.db, &self.owner, path.name(), "", content).await?;
        self.released.extend(entry.earlier.drain(entry.earlier.len().min(EARLIER_VERSIONS)..));
        self.names.0.insert(path.to_string(), entry.clone());
        Ok(entry)
    }

    /// They hold only while the space is as it was read.
    pub async fn changes(&self) -> Result<Changes, DbError> {
        let mut changes = Changes::default();
        match self.stored.clone() {
            Some(stored) if stored.value == self.names => {}
            Some(mut stored) => {
                stored.value = self.names.clone();
                changes.replace(&stored);
            }
            None if self.names.0.is_empty() => {}
            None => {
                changes.put(key(&self.owner), &self.names, Expect::Absent);
                owners::ensure_registered(&self.db, &mut changes, &self.owner).await?;
            }
        }
        Ok(changes)
    }

    /// Deletes the contents that no name leads to any more. For after the changes have landed.
    pub async fn tidy(self) {
        let is_named = |id| self.names.0.values().flat_map(Entry::ids).any(|named| named == id);
        let unnamed: Vec<_> = self.released.iter().filter(|id| !is_named(*id)).collect();
        for id in unnamed {
            if let Err(error) = files::remove(&self.db, &self.owner, id).await {
                tracing::warn!(%error, "an unused file was left behind");
            }
        }
    }

    fn counted(&self) -> impl Iterator<Item = &Entry> {
        self.names.0.values().filter(|entry| !entry.generated)
    }

    fn entry(&self, id: String, bytes: usize) -> Entry {
        let modified_at = self.db.clock().now();
        Entry { id, bytes, modified_at, generated: false, earlier: Vec::new() }
    }

    /// The first of the alternatives to `path` that is free, or whose file `may_go`.
    fn place(&self, path: &FilePath, may_go: impl Fn(&Entry) -> bool) -> FilePath {
        let found = path.alternatives().find(|path| self.get(path).is_none_or(&may_go));
        found.unwrap_or_else(|| path.clone())
    }

    /// `false` means that another writer came first, and that the space must be read again.
    async fn commit(self, attempt: u32) -> Result<bool, DbError> {
        let changes = self.changes().await?;
        if changes.is_empty() || self.db.try_commit(changes).await? {
            self.tidy().await;
            return Ok(true);
        }
        if attempt >= ATTEMPTS {
            return Err(StoreError::Conflict.into());
        }
        tokio::time::sleep(Duration::from_millis(id::unique() % (8 << attempt.min(5)))).await;
        Ok(false)
    }
}

/// Adds a file that its owner sent, and returns its path. It replaces none: another file of that
/// name makes it take a numbered one, and the same file again changes nothing.
pub async fn add(
    db: &Db,
    owner: &OwnerId,
    path: &FilePath,
    content: Bytes,
) -> Result<(FilePath, Entry), SpaceError> {
    let (id, mut attempt) = (files::id_of(owner, path.name(), &content), 0);
    loop {
        let mut space = Space::load(db, owner).await?;
        let path = space.place(path, |entry| entry.id == id);
        if let Some(same) = space.get(&path).filter(|entry| !entry.generated).cloned() {
            // A deletion that raced with the first upload may have taken the content.
            files::save(db, owner, path.name(), "", content).await?;
            return Ok((path, same));
        }
        let entry = space.put(&path, content.clone()).await?;
        if space.commit(attempt).await? {
            return Ok((path, entry));
        }
        attempt += 1;
    }
}

/// Names the stored files that a tool made, each given with its size. One replaces only its like.
pub async fn add_generated(
    db: &Db,
    owner: &OwnerId,
    made: &[(Attachment, usize)],
) -> Result<(), DbError> {
    let mut attempt = 0;
    loop {
        let mut space = Space::load(db, owner).await?;
        for (file, bytes) in made {
            let Ok(path) = FilePath::of_upload(&file.name) else { continue };
            let path = space.place(&path, |entry| entry.generated);
            let entry = Entry { generated: true, ..space.entry(file.id.clone(), *bytes) };
            space.names.0.insert(path.to_string(), entry);
        }
        let generated = space.entries().filter(|(_, entry)| entry.generated);
        let mut generated: Vec<_> =
            generated.map(|(path, entry)| (entry.modified_at, path.to_owned())).collect();
        generated.sort();
        for (_, path) in generated.iter().rev().skip(MOST_GENERATED) {
            space.names.0.remove(path);
        }
        if space.commit(attempt).await? {
            return Ok(());
        }
        attempt += 1;
    }
}

/// Deletes a file with its earlier versions, and returns whether it was there.
pub async fn remove(db: &Db, owner: &OwnerId, path: &FilePath) -> Result<bool, DbError> {
    let mut attempt = 0;
    loop {
        let mut space = Space::load(db, owner).await?;
        let Some(entry) = space.names.0.remove(path.as_str()) else { return Ok(false) };
        space.released.extend(entry.ids().cloned());
        if space.commit(attempt).await? {
            return Ok(true);
        }
        attempt += 1;
    }
}

fn key(owner: &OwnerId) -> Key {
    Key::new(owner.area(Area::Files), "names")
}
