//! What a firing puts in a queue.

use serde::{Deserialize, Serialize};
use xclaw_core::ports::{Outgoing, QueueError};

use crate::Jobs;
use crate::push::Push;
use crate::tasks::Call;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Job {
    Task(Call),
    Push(Push),
    Brief(crate::briefs::Step),
    Report(crate::briefs::Sequel),
}

/// How work on a queue message ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// This process had to let go. Another can go on at once.
    Suspended,
    /// Something outside is failing, and may recover.
    Later,
    /// It belongs among the dead letters, for this reason.
    Hopeless(String),
}

impl Job {
    /// Whether it goes through the queue of turns, and not that of pushes.
    pub fn needs_model(&self) -> bool {
        match self {
            Self::Task(call) => call.needs_model,
            Self::Report(_) => true,
            Self::Push(_) | Self::Brief(_) => false,
        }
    }

    /// A hash of its cause.
    pub fn id(&self) -> String {
        match self {
            Self::Task(call) => call.id.clone(),
            Self::Push(push) => push.id.clone(),
            Self::Brief(step) => step.id(),
            Self::Report(sequel) => sequel.id(),
        }
    }
}

impl Jobs {
    /// Jobs of one `group`, which is a hash, run in order.
    pub(crate) async fn enqueue(&self, job: &Job, group: &str) -> Result<(), QueueError> {
        let ports = &self.0.ports;
        let queue = if job.needs_model() { &ports.queue } else { &ports.pushes };
        let id = job.id();
        queue.send(&Outgoing::json(group, &id, job)).await?;
        tracing::info!(job = id, "job queued");
        Ok(())
    }
}
