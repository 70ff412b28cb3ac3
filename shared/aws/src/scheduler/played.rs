//! An emulator stores schedules and fires none. This says which are due, from what it has stored.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_scheduler::operation::get_schedule::GetScheduleOutput;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::sync::Mutex;
use xclaw_core::ports::{Firing, Schedule, Scheduler, SchedulerError};
use xclaw_core::{Clock, Cron};

use super::{EventBridge, input};

pub(crate) struct Played {
    stored: EventBridge,
    clock: Arc<dyn Clock>,
    last_fired: Mutex<HashMap<String, Timestamp>>,
}

impl Played {
    pub(crate) fn new(stored: EventBridge, clock: Arc<dyn Clock>) -> Self {
        Self { stored, clock, last_fired: Mutex::default() }
    }
}

#[async_trait]
impl Scheduler for Played {
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError> {
        self.stored.put(schedule).await
    }

    async fn remove(&self, name: &str) -> Result<(), SchedulerError> {
        self.stored.remove(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        self.stored.list(prefix).await
    }

    async fn due(&self) -> Result<Vec<Firing>, SchedulerError> {
        let mut due = Vec::new();
        for (name, put_at) in self.list("").await? {
            let since =
                self.last_fired.lock().await.get(&name).map_or(put_at, |at| put_at.max(*at));
            let schedule = self.stored.get(&name).await?;
            due.extend(schedule.and_then(|schedule| latest(&schedule, since, self.clock.now())));
        }
        Ok(due)
    }

    async fn fired(&self, firing: &Firing) -> Result<(), SchedulerError> {
        let mut last_fired = self.last_fired.lock().await;
        let last = last_fired.entry(firing.name.clone()).or_insert(firing.at);
        *last = firing.at.max(*last);
        drop(last_fired);
        match self.stored.get(&firing.name).await? {
            Some(schedule) if once(&schedule).is_some_and(|once| once.at <= firing.at) => {
                self.remove(&firing.name).await
            }
            Some(_) | None => Ok(()),
        }
    }
}

fn latest(schedule: &GetScheduleOutput, since: Timestamp, now: Timestamp) -> Option<Firing> {
    if let Some(firing) = once(schedule) {
        return (firing.at <= now).then_some(firing);
    }
    // Without its year, what `dialect` writes means the same in Unix cron.
    let fields = schedule.schedule_expression()?.strip_prefix("cron(")?.strip_suffix(" *)")?;
    let cron: Cron = fields.parse().ok()?;
    let zone = TimeZone::get(schedule.schedule_expression_timezone()?).ok()?;
    let at = cron.after(since, &zone).take_while(|time| *time <= now).last()?;
    read(&schedule.target()?.input()?.replace(input::SCHEDULED_TIME, &at.to_string()))
}

fn once(schedule: &GetScheduleOutput) -> Option<Firing> {
    schedule.schedule_expression()?.strip_prefix("at(")?;
    read(schedule.target()?.input()?)
}

fn read(event: &str) -> Option<Firing> {
    serde_json::from_str(event).and_then(input::firing).ok()
}
