//! The scheduler on EventBridge Scheduler.

use async_trait::async_trait;
use jiff::Timestamp;
use xclaw_core::ports::{Schedule, Scheduler, SchedulerError};

/// What a deployment without a schedule group has.
pub(crate) struct Unconfigured;

#[async_trait]
impl Scheduler for Unconfigured {
    async fn put(&self, _: &Schedule) -> Result<(), SchedulerError> {
        Err(SchedulerError("no schedule group is configured".into()))
    }

    async fn remove(&self, _: &str) -> Result<(), SchedulerError> {
        Ok(())
    }

    async fn list(&self, _: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        Ok(Vec::new())
    }
}
