//! Schedules as records, in order of their next time, for a timer to look at.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use xclaw_core::Cron;
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::ports::{
    Expect, Firing, Item, Key, Query, Schedule, Scheduler, SchedulerError, Store, Timing,
};

const PARTITION: &str = "schedules";

pub(crate) struct StoredScheduler {
    pub db: Db,
    pub store: Arc<dyn Store>,
}

/// Stored under its name, and again under its next time, of which only the key is read.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    next: Firing,
    /// The expression and its zone, unless it fires once.
    cron: Option<(String, String)>,
    put_at: Timestamp,
}

impl Record for Entry {}

impl Entry {
    fn due_key(&self) -> Key {
        Key::new(PARTITION, format!("due#{:012}#{}", self.next.at.as_second(), self.next.name))
    }

    fn rule(&self) -> Option<(Cron, TimeZone)> {
        let (cron, zone) = self.cron.as_ref()?;
        Some((cron.parse().ok()?, TimeZone::get(zone).ok()?))
    }
}

fn name_key(name: &str) -> Key {
    Key::new(PARTITION, format!("name#{name}"))
}

impl StoredScheduler {
    /// One that cannot be read counts as absent, so that `maintenance` puts it anew.
    async fn entry(&self, name: &str) -> Result<(Option<Entry>, Expect), DbError> {
        match self.db.get::<Entry>(&name_key(name)).await {
            Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
                tracing::error!(%error, "a schedule cannot be read");
                Ok((None, Expect::Anything))
            }
            Err(error) => Err(error),
            Ok(None) => Ok((None, Expect::Absent)),
            Ok(Some(stored)) => {
                let expect = stored.unchanged();
                Ok((Some(stored.value), expect))
            }
        }
    }

    /// The items under times up to `now`. An idle timer reads one, and no number of stuck firings
    /// hides a later one.
    async fn reached(&self, now: Timestamp) -> Result<Vec<Item>, DbError> {
        let end = format!("due#{:012}", now.as_second() + 1);
        let (mut query, mut items) =
            (Query { limit: 1, ..Query::new(PARTITION, "due#") }, Vec::new());
        loop {
            let page = self.store.query(&query).await?;
            items.extend(page.items);
            if page.next.is_none() || items.last().is_some_and(|item| item.key.sort >= end) {
                items.retain(|item| item.key.sort < end);
                return Ok(items);
            }
            (query.after, query.limit) = (page.next, query.limit.saturating_mul(16));
        }
    }

    /// Replaces the entry called `name` with what `change` makes of it.
    async fn update(
        &self,
        name: &str,
        change: impl Fn(Option<&Entry>) -> Option<Entry>,
    ) -> Result<(), SchedulerError> {
        loop {
            let (old, expect) = self.entry(name).await?;
            let (new, mut changes) = (change(old.as_ref()), Changes::default());
            match &new {
                Some(new) => changes.put(name_key(name), new, expect).put(
                    new.due_key(),
                    new,
                    Expect::Anything,
                ),
                None if matches!(expect, Expect::Absent) => return Ok(()),
                None => changes.delete(name_key(name), expect),
            };
            let outdated = old.map(|old| old.due_key());
            if let Some(key) = outdated.filter(|key| new.is_none_or(|new| new.due_key() != *key)) {
                changes.delete(key, Expect::Anything);
            }
            if self.db.try_commit(changes).await? {
                return Ok(());
            }
        }
    }
}

#[async_trait]
impl Scheduler for StoredScheduler {
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError> {
        schedule.check()?;
        let Schedule { name, timing, function, subject } = schedule.clone();
        let now = self.db.clock().now();
        let (at, cron) = match &timing {
            Timing::Once(at) => (Some(*at), None),
            Timing::Cron(cron, zone) => {
                let zone_name = zone.iana_name().unwrap_or("UTC").to_owned();
                (cron.after(now, zone).next(), Some((cron.to_string(), zone_name)))
            }
        };
        let change = |old: Option<&Entry>| {
            let same_rule = old.filter(|old| cron.is_some() && old.cron == cron);
            let at = same_rule.map(|old| old.next.at).or(at)?;
            let next = Firing { function, name: name.clone(), subject: subject.clone(), at };
            Some(Entry { next, cron: cron.clone(), put_at: now })
        };
        self.update(&name, change).await
    }

    async fn remove(&self, name: &str) -> Result<(), SchedulerError> {
        self.update(name, |_| None).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        let entries = self
            .db
            .query_readable::<Entry>(Query::new(PARTITION, format!("name#{prefix}")))
            .await?;
        Ok(entries.into_iter().map(|entry| (entry.value.next.name, entry.value.put_at)).collect())
    }

    async fn due(&self) -> Result<Vec<Firing>, SchedulerError> {
        let now = self.db.clock().now();
        let mut due = Vec::new();
        for item in self.reached(now).await? {
            let name = item.key.sort.rsplit('#').next().unwrap_or_default();
            let Some(entry) = self.entry(name).await?.0.filter(|it| it.due_key() == item.key)
            else {
                let mut changes = Changes::default();
                changes.delete(item.key, Expect::Revision(item.revision));
                self.db.try_commit(changes).await?;
                continue;
            };
            let missed = entry.rule().and_then(|(cron, zone)| {
                cron.after(entry.next.at, &zone).take_while(|time| *time <= now).last()
            });
            due.push(Firing { at: missed.unwrap_or(entry.next.at), ..entry.next });
        }
        Ok(due)
    }

    async fn fired(&self, firing: &Firing) -> Result<(), SchedulerError> {
        let advance = |old: Option<&Entry>| {
            let mut entry = old?.clone();
            if entry.next.at <= firing.at {
                let (cron, zone) = entry.rule()?;
                entry.next.at = cron.after(firing.at, &zone).next()?;
            }
            Some(entry)
        };
        self.update(&firing.name, advance).await
    }
}
