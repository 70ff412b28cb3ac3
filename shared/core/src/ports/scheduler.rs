//! Waking the product at set times, at least once for each.

use async_trait::async_trait;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::Cron;
use crate::db::DbError;

#[derive(Clone, Debug)]
pub struct Schedule {
    /// 1 to 64 of `0-9`, `a-z` and `-`.
    pub name: String,
    pub timing: Timing,
    pub function: Function,
    /// Comes back in each [`Firing`].
    pub subject: String,
}

impl Schedule {
    /// Refuses what EventBridge Scheduler would refuse. Every adapter calls this first.
    pub fn check(&self) -> Result<(), SchedulerError> {
        let Self { name, timing, .. } = self;
        let allowed = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'-');
        if !(1..=64).contains(&name.len()) || !name.bytes().all(allowed) {
            Err(SchedulerError(format!("the name {name:?} is not 1 to 64 of 0-9, a-z and -")))
        } else if matches!(timing, Timing::Cron(_, zone) if zone.iana_name().is_none()) {
            Err(SchedulerError("the time zone has no IANA name".into()))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug)]
pub enum Timing {
    /// The schedule deletes itself afterwards.
    Once(Timestamp),
    /// An adapter that cannot say the same thing fires at other times too.
    Cron(Cron, TimeZone),
}

/// What a schedule wakes. On AWS each is a Lambda of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Function {
    ScheduledTask,
    MarketPush,
    PriceAlerts,
    Maintenance,
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Self::ScheduledTask => "scheduled-task",
            Self::MarketPush => "market-push",
            Self::PriceAlerts => "price-alerts",
            Self::Maintenance => "maintenance",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Firing {
    pub function: Function,
    /// The schedule's.
    pub name: String,
    pub subject: String,
    /// When it was due, which is the same in every delivery. After downtime that may be long ago, and
    /// only the latest of the times that were missed fires.
    pub at: Timestamp,
}

impl Firing {
    /// The same in every delivery. A task's run that it starts on time has this id too.
    pub fn trace_id(&self) -> String {
        crate::id::digest(&[&self.name, &self.at.to_string()])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the scheduler failed: {0}")]
pub struct SchedulerError(pub String);

/// The Store is the truth: a firing is checked against it, and `maintenance` repairs the rest.
#[async_trait]
pub trait Scheduler: Send + Sync {
    /// Creates the schedule, or replaces the one of that name. Putting the same one again loses no firing.
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError>;

    /// It is no error if there is none.
    async fn remove(&self, name: &str) -> Result<(), SchedulerError>;

    /// The schedules whose names start with `prefix`, each with the time that it was put.
    /// Putting the same one again may leave that time as it was.
    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError>;

    /// The firings that are due, where it is this process that must make them. Each comes
    /// back until it has been [`Self::fired`].
    async fn due(&self) -> Result<Vec<Firing>, SchedulerError> {
        Ok(Vec::new())
    }

    async fn fired(&self, _firing: &Firing) -> Result<(), SchedulerError> {
        Ok(())
    }
}

impl From<DbError> for SchedulerError {
    fn from(error: DbError) -> Self {
        Self(error.to_string())
    }
}
