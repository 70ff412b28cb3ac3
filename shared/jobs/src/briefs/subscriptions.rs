//! Who gets which brief: each speaker's own record, and an index for each edition.
//!
//! A subscription is the speaker's and not the data owner's, so that it can still be ended after
//! `/link` or `/unlink`.

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::repo::owners;
use xclaw_core::{Area, OwnerId};

use super::edition::Edition;
use crate::push::Destination;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Subscription {
    pub edition: Edition,
    pub conversation: String,
    pub target: Option<String>,
    /// Whether the analysts' report follows.
    #[serde(default)]
    pub report: bool,
}

impl Subscription {
    pub(super) fn to(&self, speaker: &OwnerId) -> Destination {
        let (conversation, target) = (self.conversation.clone(), self.target.clone());
        Destination { speaker: speaker.clone(), conversation, target }
    }
}

#[derive(Serialize, Deserialize)]
struct List(Vec<Subscription>);

impl Record for List {}

#[derive(Serialize, Deserialize)]
struct Entry {
    speaker: OwnerId,
}

impl Record for Entry {}

/// A speaker's subscriptions as they were read.
pub(super) struct Subscriptions {
    pub all: Vec<Subscription>,
    speaker: OwnerId,
    expect: Expect,
    index: Changes,
}

impl Subscriptions {
    pub(super) async fn load(db: &Db, speaker: &OwnerId) -> Result<Self, DbError> {
        let stored = db.get::<List>(&list_key(speaker)).await?;
        Ok(Self {
            expect: stored.as_ref().map_or(Expect::Absent, Stored::unchanged),
            all: stored.map(|stored| stored.value.0).unwrap_or_default(),
            speaker: speaker.clone().without_rights(),
            index: Changes::default(),
        })
    }

    pub(super) fn get(&self, edition: Edition) -> Option<&Subscription> {
        self.all.iter().find(|it| it.edition == edition)
    }

    /// In place of any to the same edition.
    pub(super) fn add(&mut self, subscription: Subscription) {
        let (edition, speaker) = (subscription.edition, self.speaker.clone());
        self.index.put(entry_key(edition, &speaker), &Entry { speaker }, Expect::Anything);
        self.all.retain(|it| it.edition != edition);
        self.all.push(subscription);
    }

    pub(super) fn remove(&mut self, edition: Edition) {
        self.index.delete(entry_key(edition, &self.speaker), Expect::Anything);
        self.all.retain(|it| it.edition != edition);
    }

    /// They conflict if anyone has written the subscriptions since they were loaded.
    pub(super) async fn into_changes(self, db: &Db) -> Result<Changes, DbError> {
        let Self { all, speaker, expect, index: mut changes } = self;
        changes.put(list_key(&speaker), &List(all), expect);
        owners::ensure_registered(db, &mut changes, &speaker).await?;
        Ok(changes)
    }
}

fn list_key(speaker: &OwnerId) -> Key {
    Key::new(speaker.area(Area::Briefs), "list")
}

fn index(edition: Edition) -> String {
    format!("subscribers#{}", edition.name())
}

fn entry_key(edition: Edition, speaker: &OwnerId) -> Key {
    Key::new(index(edition), speaker.key())
}

/// Everyone in the index. Some may have no subscription behind them.
pub(super) async fn indexed(db: &Db, edition: Edition) -> Result<Vec<OwnerId>, DbError> {
    let entries = db.query_readable::<Entry>(Query::new(index(edition), "")).await?;
    Ok(entries.into_iter().map(|entry| entry.value.speaker).collect())
}

pub(super) async fn has_any(db: &Db, edition: Edition) -> Result<bool, DbError> {
    Ok(!db.is_empty(&index(edition)).await?)
}

/// Makes `speaker`'s entry agree with their own record, unless they change it meanwhile.
pub(super) async fn reindex(db: &Db, edition: Edition, speaker: &OwnerId) -> Result<(), DbError> {
    let (key, mut changes) = (entry_key(edition, speaker), Changes::default());
    let entry = readable(db.get::<Entry>(&key).await)?.flatten();
    let own = Subscriptions::load(db, speaker).await?;
    match (entry, own.get(edition).is_some()) {
        (Some(entry), false) => changes.remove(&entry),
        (None, true) => changes.put(key, &Entry { speaker: own.speaker }, Expect::Anything),
        _ => return Ok(()),
    };
    db.try_commit(changes).await.map(drop)
}

/// `None` for a record that trying again would not open. It must not hold up the others.
pub(super) fn readable<T>(read: Result<T, DbError>) -> Result<Option<T>, DbError> {
    match read {
        Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
            tracing::error!(%error, "a brief goes without a record");
            Ok(None)
        }
        read => read.map(Some),
    }
}
