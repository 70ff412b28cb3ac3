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
    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError>;

    /// Some of the firings that are due, where it is this process that must make them. Each comes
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
