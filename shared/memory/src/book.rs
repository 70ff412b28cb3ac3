//! The one record that holds an owner's notes and memories.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::Area;
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::owners;

use crate::search::{Query, minute};
use crate::wording;

const MOST_MEMORIES: usize = 5000;
const CONTENT_CHARS: usize = 4000;
const CATEGORY_CHARS: usize = 40;
/// Every turn reads the whole record, so its size has a bound as well as its length.
const CONTENT_BYTES_IN_ALL: usize = 2 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Memory {
    /// From 1, and never used again.
    pub id: u64,
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    pub confidence: f64,
    /// When it was last said or edited.
    pub at: Timestamp,
    /// The newest memory that says the same with other figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<u64>,
}

impl Memory {
    /// What stands before the content wherever it is shown.
    pub fn label(&self) -> String {
        let mut facts = vec![minute(self.at)];
        facts.extend(self.category.clone());
        if self.confidence < NewMemory::CONFIDENCE {
            facts.push(format!("置信度 {}", self.confidence));
        }
        facts.extend(self.superseded_by.map(|newer| format!("已被 #{newer} 取代")));
        format!("#{}（{}）", self.id, facts.join("，"))
    }
}

#[derive(Clone, Debug)]
pub struct NewMemory {
    pub content: String,
    pub category: Option<String>,
    pub confidence: f64,
    pub at: Timestamp,
}

impl NewMemory {
    /// The confidence of a memory that is given none.
    pub const CONFIDENCE: f64 = 0.8;

    pub fn new(content: impl Into<String>, at: Timestamp) -> Self {
        Self { content: content.into(), category: None, confidence: Self::CONFIDENCE, at }
    }

    fn checked(self) -> Result<Self, Refusal> {
        let content = self.content.trim().to_owned();
        let category = self.category.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
        if wording::canonical(&content).is_empty() {
            Err(Refusal::Empty)
        } else if content.chars().count() > CONTENT_CHARS {
            Err(Refusal::LongContent)
        } else if category.as_ref().is_some_and(|it| it.chars().count() > CATEGORY_CHARS) {
            Err(Refusal::LongCategory)
        } else if !(0.0..=1.0).contains(&self.confidence) {
            Err(Refusal::Confidence)
        } else {
            Ok(Self { content, category: category.filter(|it| !it.is_empty()), ..self })
        }
    }
}

/// What to change of a memory. An empty category removes it.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub content: Option<String>,
    pub category: Option<String>,
    pub confidence: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Added {
    pub id: u64,
    /// It repeated the memory with that id.
    pub merged: bool,
}

/// Why nothing was changed, in words for the owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("记忆的内容不能为空。")]
    Empty,
    #[error("一条记忆最多 {CONTENT_CHARS} 字，请缩短或分成几条。")]
    LongContent,
    #[error("分类最多 {CATEGORY_CHARS} 字。")]
    LongCategory,
    #[error("笔记最多 {} 字，请缩短。", Book::NOTES_CHARS)]
    LongNotes,
    #[error("置信度必须在 0 到 1 之间。")]
    Confidence,
    #[error("记忆已达 {MOST_MEMORIES} 条的上限，请先删除不需要的。")]
    TooMany,
    #[error("记忆的总量已达 {} MiB 的上限，请先删除不需要的。", CONTENT_BYTES_IN_ALL >> 20)]
    TooLarge,
    #[error("没有编号为 {0} 的记忆。")]
    Unknown(u64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Pages {
    notes: String,
    last_id: u64,
    /// Oldest first. The order also settles which of two with the same time is the newer.
    memories: Vec<Memory>,
}

impl Record for Pages {}

/// An owner's notes and memories as they were read. Change it, and commit [`Book::into_changes`].
pub struct Book {
    owner: OwnerId,
    pages: Pages,
    /// Emptied into `pages`, and kept for its revision.
    stored: Option<Stored<Pages>>,
}

impl Book {
    pub const NOTES_CHARS: usize = 50_000;

    pub async fn load(db: &Db, owner: &OwnerId) -> Result<Self, DbError> {
        let mut stored = db.get::<Pages>(&key(owner)).await?;
        let pages = stored.as_mut().map(|it| std::mem::take(&mut it.value)).unwrap_or_default();
        Ok(Self { owner: owner.clone(), pages, stored })
    }

    /// They conflict if anyone has written the book since it was loaded.
    pub async fn into_changes(self, db: &Db) -> Result<Changes, DbError> {
        let mut changes = Changes::default();
        match self.stored {
            Some(mut stored) => {
                stored.value = self.pages;
                changes.replace(&stored);
            }
            None => {
                changes.put(key(&self.owner), &self.pages, Expect::Absent);
                owners::ensure_registered(db, &mut changes, &self.owner).await?;
            }
        }
        Ok(changes)
    }

    /// The owner's `AGENTS.md`.
    pub fn notes(&self) -> &str {
        &self.pages.notes
    }

    pub fn set_notes(&mut self, notes: &str) -> Result<(), Refusal> {
        if notes.chars().count() > Self::NOTES_CHARS {
            return Err(Refusal::LongNotes);
        }
        notes.clone_into(&mut self.pages.notes);
        Ok(())
    }

    /// Newest first.
    pub fn memories(&self) -> impl ExactSizeIterator<Item = &Memory> + Clone {
        self.pages.memories.iter().rev()
    }

    pub fn get(&self, id: u64) -> Option<&Memory> {
        self.memories().find(|memory| memory.id == id)
    }

    /// The memories that resemble `query`, best first, each with a score from 0 to 1. One that was
    /// superseded comes after the one that took its place.
    pub fn search(&self, query: &str) -> Vec<(f64, &Memory)> {
        let all: Vec<_> = self.memories().collect();
        let texts = all.iter().map(|it| [it.category.as_deref().unwrap_or_default(), &it.content]);
        let mut unlisted: HashMap<_, _> = all.iter().map(|it| (it.id, *it)).collect();
        let mut found = Vec::new();
        for (score, at) in Query::new(query).rank(texts) {
            let ids = all[at].superseded_by.into_iter().chain([all[at].id]);
            found.extend(ids.filter_map(|id| Some((score, unlisted.remove(&id)?))));
        }
        found
    }

    pub fn add(&mut self, new: NewMemory) -> Result<Added, Refusal> {
        self.add_all([new]).pop().unwrap_or(Err(Refusal::Empty))
    }

    /// One outcome for each memory, in the order given. A repeat gives its time, if that is later,
    /// and its wording, category and confidence to the memory that it repeats.
    pub fn add_all(
        &mut self,
        news: impl IntoIterator<Item = NewMemory>,
    ) -> Vec<Result<Added, Refusal>> {
        let mut known: HashMap<_, _> =
            self.memories().map(|it| (wording::canonical(&it.content), it.id)).collect();
        let mut bytes = self.content_bytes();
        let add = |new: NewMemory| {
            let NewMemory { content, category, confidence, at } = new.checked()?;
            let canonical = wording::canonical(&content);
            if let Some(&id) = known.get(&canonical) {
                if self.get(id).is_some_and(|old| old.at <= at) {
                    let old = self.take(id)?;
                    let category = category.or(old.category);
                    // A comma can turn a sentence round, so the newer wording stands.
                    self.insert(Memory { content, category, confidence, at, ..old });
                }
                return Ok(Added { id, merged: true });
            }
            if self.memories().len() >= MOST_MEMORIES {
                return Err(Refusal::TooMany);
            }
            if bytes + content.len() > CONTENT_BYTES_IN_ALL {
                return Err(Refusal::TooLarge);
            }
            bytes += content.len();
            self.pages.last_id += 1;
            let id = self.pages.last_id;
            known.insert(canonical, id);
            self.insert(Memory { id, content, category, confidence, at, superseded_by: None });
            Ok(Added { id, merged: false })
        };
        let outcomes = news.into_iter().map(add).collect();
        self.mark_superseded();
        outcomes
    }

    /// New wording counts as said `now`, and absorbs any memory that it repeats. A new category or
    /// confidence alone does not, or it would bring an outdated figure back.
    pub fn edit(&mut self, id: u64, edit: Edit, now: Timestamp) -> Result<(), Refusal> {
        let place = self.place(id)?;
        let (old, reworded) = (&self.pages.memories[place], edit.content.is_some());
        let NewMemory { content, category, confidence, at } = NewMemory {
            content: edit.content.unwrap_or_else(|| old.content.clone()),
            category: edit.category.or_else(|| old.category.clone()),
            confidence: edit.confidence.unwrap_or(old.confidence),
            at: if reworded { now } else { old.at },
        }
        .checked()?;
        if self.content_bytes() - old.content.len() + content.len() > CONTENT_BYTES_IN_ALL {
            return Err(Refusal::TooLarge);
        }
        let edited = Memory { id, content, category, confidence, at, superseded_by: None };
        if reworded {
            let canonical = wording::canonical(&edited.content);
            let differs = |it: &Memory| it.id != id && wording::canonical(&it.content) != canonical;
            self.pages.memories.retain(differs);
            self.insert(edited);
        } else {
            self.pages.memories[place] = edited;
        }
        self.mark_superseded();
        Ok(())
    }

    /// Returns the memory, and then those that it had superseded. They go too: an outdated figure
    /// must not become the current one.
    pub fn forget(&mut self, id: u64) -> Result<Vec<Memory>, Refusal> {
        let mut gone = vec![self.take(id)?];
        gone.extend(self.pages.memories.extract_if(.., |it| it.superseded_by == Some(id)));
        Ok(gone)
    }

    fn content_bytes(&self) -> usize {
        self.memories().map(|memory| memory.content.len()).sum()
    }

    fn place(&self, id: u64) -> Result<usize, Refusal> {
        self.pages.memories.iter().position(|memory| memory.id == id).ok_or(Refusal::Unknown(id))
    }

    fn take(&mut self, id: u64) -> Result<Memory, Refusal> {
        let place = self.place(id)?;
        Ok(self.pages.memories.remove(place))
    }

    fn insert(&mut self, memory: Memory) {
        let place = self.pages.memories.partition_point(|other| other.at <= memory.at);
        self.pages.memories.insert(place, memory);
    }

    fn mark_superseded(&mut self) {
        let mut newest = HashMap::new();
        for memory in self.pages.memories.iter_mut().rev() {
            let current = *newest.entry(wording::subject(&memory.content)).or_insert(memory.id);
            memory.superseded_by = (current != memory.id).then_some(current);
        }
    }
}

fn key(owner: &OwnerId) -> Key {
    Key::new(owner.area(Area::Memory), "book")
}
