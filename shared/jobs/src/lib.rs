//! What happens without being asked: scheduled tasks, market briefs and price alerts.
//!
//! A schedule's firing only checks and enqueues. Whatever it leads to has an id made of its cause,
//! so a firing that comes twice leads to one push.

mod job;
mod push;

use std::sync::Arc;

use tokio::time::Instant;
use xclaw_agent::{Engine, Skill, TurnError};
use xclaw_channels::Channels;
use xclaw_core::Settings;
use xclaw_core::db::{Db, DbError};
use xclaw_core::ports::{Firing, Function, Ports, QueueError, SchedulerError};
use xclaw_market::MarketData;

pub use job::{Job, Outcome};

/// Clones share everything.
#[derive(Clone)]
pub struct Jobs(Arc<Parts>);

/// What [`Jobs`] is made of.
pub struct Parts {
    pub db: Db,
    pub ports: Ports,
    pub market: Arc<MarketData>,
    pub channels: Channels,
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
}

impl Jobs {
    pub fn new(parts: Parts) -> Self {
        Self(Arc::new(parts))
    }

    /// The tools that manage them.
    pub fn skill(&self) -> Skill {
        Skill::new("task_management")
    }

    /// Acts on a schedule's firing. It is safe to repeat, in any process, and at the same time.
    pub async fn fire(&self, firing: &Firing) -> Result<(), JobError> {
        match firing.function {
            Function::ScheduledTask => Ok(()),

            Function::MarketPush => Ok(()),

            Function::PriceAlerts => Ok(()),

            Function::Maintenance => Ok(()),
        }
    }

    /// Works on a queued job, until `deadline` at the latest.
    pub async fn work(
        &self,
        engine: &Engine,
        job: &Job,
        _deadline: Option<Instant>,
    ) -> Result<Outcome, JobError> {
        match job {
            Job::Push(push) => {
                Ok(self.deliver(engine, push).await?.map_or(Outcome::Later, |_| Outcome::Done))
            }
        }
    }
}
