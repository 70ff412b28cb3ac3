//! Schedules as records, in order of their next time, for a timer to look at.

use async_trait::async_trait;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use xclaw_core::Cron;
use xclaw_core::db::{Changes, Db, Record, Stored};
use xclaw_core::ports::{Expect, Firing, Key, Query, Schedule, Scheduler, SchedulerError, Timing};

const PARTITION: &str = "schedules";

pub(crate) struct StoredScheduler(pub Db);

/// Stored under its name, and again under its next time.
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
    /// Replaces the entry called `name` with what `change` makes of it.
    async fn update(
        &self,
        name: &str,
        change: impl Fn(Option<&Entry>) -> Option<Entry>,
    ) -> Result<(), SchedulerError> {
        loop {
            let old = self.0.get::<Entry>(&name_key(name)).await?;
            let expect = old.as_ref().map_or(Expect::Absent, Stored::unchanged);
            let old = old.map(|old| old.value);
            let (new, mut changes) = (change(old.as_ref()), Changes::default());
            match &new {
                Some(new) => changes.put(name_key(name), new, expect).put(
                    new.due_key(),
                    new,
                    Expect::Anything,
                ),
                None if old.is_none() => return Ok(()),
                None => changes.delete(name_key(name), expect),
            };
            let outdated = old.map(|old| old.due_key());
            if let Some(key) = outdated.filter(|key| new.is_none_or(|new| new.due_key() != *key)) {
                changes.delete(key, Expect::Anything);
            }
            if self.0.try_commit(changes).await? {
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
        let now = self.0.clock().now();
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
        let entries =
            self.0.query::<Entry>(Query::new(PARTITION, format!("name#{prefix}"))).await?;
        Ok(entries.into_iter().map(|entry| (entry.value.next.name, entry.value.put_at)).collect())
    }

    async fn due(&self) -> Result<Vec<Firing>, SchedulerError> {
        let now = self.0.clock().now();
        // An idle timer reads one record, and no number of stuck firings hides a later one.
        let mut limit = 1;
        let soonest = loop {
            let read =
                self.0.query::<Entry>(Query { limit, ..Query::new(PARTITION, "due#") }).await?;
            if read.get(limit - 1).is_none_or(|last| last.value.next.at > now) {
                break read;
            }
            limit *= 16;
        };
        let due = soonest.into_iter().map(|entry| entry.value);
        let latest = |entry: Entry| {
            let missed = entry.rule().and_then(|(cron, zone)| {
                cron.after(entry.next.at, &zone).take_while(|time| *time <= now).last()
            });
            Firing { at: missed.unwrap_or(entry.next.at), ..entry.next }
        };
        Ok(due.filter(|entry| entry.next.at <= now).map(latest).collect())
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
