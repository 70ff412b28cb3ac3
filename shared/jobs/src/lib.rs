//! What happens without being asked: scheduled tasks, market briefs and price alerts.
//!
//! A schedule's firing only checks and enqueues. Whatever it leads to has an id made of its cause,
//! so a firing that comes twice leads to one push.

mod alerts;
mod briefs;
mod exchange;
mod job;
mod layout;
mod push;
mod tasks;
mod timer;

use std::sync::Arc;

use tokio::time::Instant;
use xclaw_agent::{Engine, Registry, Skill, TurnError};
use xclaw_channels::Channels;
use xclaw_core::Settings;
use xclaw_core::db::{Db, DbError};
use xclaw_core::ports::{Firing, Function, Ports, QueueError, SchedulerError};
use xclaw_market::MarketData;
use xclaw_research::Research;

pub use job::{Job, Outcome};
pub use tasks::Rule;
pub use timer::Timer;

/// Clones share everything.
#[derive(Clone)]
pub struct Jobs(Arc<Parts>);

/// What [`Jobs`] is made of.
pub struct Parts {
    pub db: Db,
    pub ports: Ports,
    pub market: Arc<MarketData>,
    pub channels: Channels,
    pub research: Research,
    pub settings: Settings,
}

/// After any of these, the firing or the job is worth trying again.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    #[error(transparent)]
    Db(#[from] DbError),
    #[error(transparent)]
    Queue(#[from] QueueError),
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error(transparent)]
    Turn(#[from] TurnError),
    #[error(transparent)]
    Template(#[from] minijinja::Error),
}

impl Jobs {
    pub fn new(parts: Parts) -> Self {
        Self(Arc::new(parts))
    }

    /// The tools that manage them.
    pub fn skill(&self) -> Skill {
        self.task_tools(Skill::new("task_management"))
            .with(alerts::PriceAlert(self.clone()))
            .with(briefs::MarketPush(self.clone()))
    }

    /// Acts on a schedule's firing. It is safe to repeat, in any process, and at the same time.
    pub async fn fire(&self, firing: &Firing) -> Result<(), JobError> {
        match firing.function {
            Function::ScheduledTask => self.fire_task(firing).await,

            Function::MarketPush => self.fire_brief(firing).await,

            Function::PriceAlerts => self.check_alerts(firing).await,

            Function::Maintenance => {
                // One that fails must not stop the others.
                let repairs = [
                    self.repair_tasks().await,
                    self.repair_alerts().await,
                    self.repair_briefs().await,
                    self.0.research.score_calls().await.map_err(JobError::from),
                ];
                repairs.into_iter().collect()
            }
        }
    }

    /// Brings the schedules into line with the Store.
    pub async fn maintain(&self) -> Result<(), JobError> {
        self.fire(&timer::maintenance(self.0.db.clock())).await
    }

    /// Fires the schedules that no service fires, and `maintenance`, until the future is dropped.
    pub async fn keep_time(&self) -> std::convert::Infallible {
        let (jobs, scheduler) = (self.clone(), self.0.ports.scheduler.clone());
        let fire = move |firing| {
            let jobs = jobs.clone();
            async move { jobs.fire(&firing).await }
        };
        let (clock, beat) = (self.0.db.shared_clock(), std::time::Duration::from_secs(1));
        Timer { scheduler, clock, beat, fire }.run().await
    }

    /// Works on a queued job, until `deadline` at the latest. A report is stopped by dropping it.
    pub async fn work(
        &self,
        engine: &Engine,
        tools: &Registry,
        job: &Job,
        deadline: Option<Instant>,
    ) -> Result<Outcome, JobError> {
        match job {
            Job::Task(call) => self.run_task(engine, call, deadline).await,
            Job::Brief(step) => self.work_on_brief(step).await,
            Job::Report(sequel) => self.push_report(tools, sequel).await,
            Job::Push(push) => {
                let push = push.as_of(self.0.db.clock().now());
                Ok(self.deliver(engine, &push).await?.map_or(Outcome::Later, |_| Outcome::Done))
            }
        }
    }
}
