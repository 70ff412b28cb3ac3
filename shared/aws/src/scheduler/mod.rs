//! The scheduler on EventBridge Scheduler.

mod dialect;
mod input;
mod played;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_config::retry::RetryConfig;
use aws_sdk_scheduler::Client;
use aws_sdk_scheduler::config::Builder;
use aws_sdk_scheduler::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_scheduler::operation::get_schedule::GetScheduleOutput;
use aws_sdk_scheduler::types::{
    ActionAfterCompletion, DeadLetterConfig, FlexibleTimeWindow, FlexibleTimeWindowMode,
    RetryPolicy, ScheduleState, Target,
};
use jiff::Timestamp;
use xclaw_core::ports::{Schedule, Scheduler, SchedulerError};
use xclaw_core::settings::AwsStorage;

use crate::config::{CALL_TIMEOUT, Lazy, timeouts};
use crate::explain::explain;
use crate::{AwsError, required};
pub use input::firing;
pub(crate) use played::Played;

/// For when Lambda cannot be reached. A function that fails is retried by Lambda itself.
const RETRIES: i32 = 20;
const RETRY_SECONDS: i32 = 3600;

/// Refuses everything, for this reason.
pub(crate) struct Unavailable(pub String);

#[async_trait]
impl Scheduler for Unavailable {
    async fn put(&self, _: &Schedule) -> Result<(), SchedulerError> {
        Err(SchedulerError(self.0.clone()))
    }

    async fn remove(&self, _: &str) -> Result<(), SchedulerError> {
        Err(SchedulerError(self.0.clone()))
    }

    async fn list(&self, _: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        Err(SchedulerError(self.0.clone()))
    }
}

pub(crate) struct EventBridge {
    client: Lazy<Client>,
    group: String,
    role: String,
    function_prefix: String,
    failed_firings: String,
}

impl EventBridge {
    pub(crate) fn new(sdk: &SdkConfig, storage: &AwsStorage) -> Result<Self, AwsError> {
        let [group, role, function_prefix, failed_firings] = required([
            ("schedule_group", &storage.schedule_group),
            ("scheduler_role_arn", &storage.scheduler_role_arn),
            ("function_arn_prefix", &storage.function_arn_prefix),
            ("failed_firings_arn", &storage.failed_firings_arn),
        ])?;
        // Every call here is safe to repeat: the SDK gives each write a client token.
        let config = Builder::from(sdk)
            .retry_config(RetryConfig::standard().with_initial_backoff(Duration::from_millis(200)))
            .timeout_config(timeouts(CALL_TIMEOUT));
        let client = Lazy::new(Box::new(|| Client::from_conf(config.build())));
        Ok(Self { client, group, role, function_prefix, failed_firings })
    }

    async fn get(&self, name: &str) -> Result<Option<GetScheduleOutput>, SchedulerError> {
        match self.client.get_schedule().group_name(&self.group).name(name).send().await {
            Ok(schedule) => Ok(Some(schedule)),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    fn target(&self, schedule: &Schedule) -> Result<Target, BuildError> {
        let retries = RetryPolicy::builder()
            .maximum_retry_attempts(RETRIES)
            .maximum_event_age_in_seconds(RETRY_SECONDS);
        Target::builder()
            .arn(format!("{}{}", self.function_prefix, schedule.function.name()))
            .role_arn(&self.role)
            .input(input::of(schedule))
            .retry_policy(retries.build())
            .dead_letter_config(DeadLetterConfig::builder().arn(&self.failed_firings).build())
            .build()
    }
}

#[async_trait]
impl Scheduler for EventBridge {
    async fn put(&self, schedule: &Schedule) -> Result<(), SchedulerError> {
        schedule.check()?;
        let unbuilt = |error: BuildError| SchedulerError(error.to_string());
        let (expression, zone) = dialect::translate(&schedule.timing);
        let target = self.target(schedule).map_err(unbuilt)?;
        let window = FlexibleTimeWindow::builder().mode(FlexibleTimeWindowMode::Off);
        let window = window.build().map_err(unbuilt)?;
        // The two requests have the same fields and no type in common.
        macro_rules! send {
            ($request:expr) => {
                $request
                    .group_name(&self.group)
                    .name(&schedule.name)
                    .schedule_expression(&expression)
                    .schedule_expression_timezone(zone)
                    .flexible_time_window(window.clone())
                    .action_after_completion(ActionAfterCompletion::Delete)
                    .state(ScheduleState::Enabled)
                    .target(target.clone())
                    .send()
                    .await
            };
        }
        let is_same = |old: &GetScheduleOutput| {
            old.schedule_expression() == Some(&expression)
                && old.schedule_expression_timezone() == Some(zone)
                && old.state() == Some(&ScheduleState::Enabled)
                && old.target() == Some(&target)
        };
        match self.get(&schedule.name).await? {
            // Nothing promises that a firing survives an update in its own minute.
            Some(old) if is_same(&old) => return Ok(()),
            Some(_) => match send!(self.client.update_schedule()) {
                Err(error) if is_missing(&error) => {}
                outcome => return outcome.map(drop).map_err(failed),
            },
            None => {}
        }
        match send!(self.client.create_schedule()) {
            Err(error) if error.code() == Some("ConflictException") => {
                send!(self.client.update_schedule()).map(drop).map_err(failed)
            }
            outcome => outcome.map(drop).map_err(failed),
        }
    }

    async fn remove(&self, name: &str) -> Result<(), SchedulerError> {
        match self.client.delete_schedule().group_name(&self.group).name(name).send().await {
            Err(error) if !is_missing(&error) => Err(failed(error)),
            Ok(_) | Err(_) => Ok(()),
        }
    }

    async fn list(&self, prefix: &str) -> Result<Vec<(String, Timestamp)>, SchedulerError> {
        let request = self.client.list_schedules().group_name(&self.group).max_results(100);
        // An empty prefix is refused.
        let request = request.set_name_prefix((!prefix.is_empty()).then(|| prefix.into()));
        let listed = request.into_paginator().items().send().try_collect().await.map_err(failed)?;
        let entries = listed.into_iter().filter_map(|schedule| {
            let put_at = schedule.last_modification_date.or(schedule.creation_date)?;
            Some((schedule.name?, Timestamp::from_nanosecond(put_at.as_nanos()).ok()?))
        });
        Ok(entries.collect())
    }
}

fn is_missing(error: &impl ProvideErrorMetadata) -> bool {
    error.code() == Some("ResourceNotFoundException")
}

fn failed<E: Error + ProvideErrorMetadata + 'static>(error: SdkError<E>) -> SchedulerError {
    SchedulerError(format!("EventBridge Scheduler: {}", explain(&error)))
}
