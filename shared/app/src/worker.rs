//! The queue's consumer: one message at a time on Lambda, many at once in the local server.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use xclaw_agent::{Job, Progress, TurnError, Watch};
use xclaw_channels::Incoming;
use xclaw_core::id;
use xclaw_core::ports::{Outgoing, Receipt, Received};

use crate::App;

const AT_A_TIME: usize = 32;
/// No longer than it takes a dead process's lease to lapse, give or take.
const HIDE_LOCALLY: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handled {
    /// Acknowledge the message.
    Done,
    /// Leave it in the queue.
    Retry,
}

/// What a queue message can hold. Each names itself in its `type`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Work {
    Turn(Job),
    Message(Incoming),
}

/// How work on a queue message ended.
pub(crate) enum Outcome {
    Done,
    /// This process had to let go. Another can go on at once.
    Suspended,
    /// Something outside is failing, and may recover.
    Later,
    /// It belongs among the dead letters, for this reason.
    Hopeless(String),
}

impl App {
    /// Handles one queue message, and keeps it hidden for only `hide` at a time, so that a crash
    /// holds its conversation up no longer than that. The caller acknowledges it.
    pub async fn work(
        &self,
        message: Received,
        hide: Duration,
        deadline: Option<Instant>,
    ) -> Handled {
        let outcome = tokio::select! {
            outcome = self.attend(&message.body, deadline) => outcome,
            never = self.keep_hidden(&message.receipt, hide) => match never {},
        };
        let back_in = match outcome {
            Ok(Outcome::Done) => return Handled::Done,
            Ok(Outcome::Hopeless(why)) => return self.set_aside(message.body, &why).await,
            Ok(Outcome::Suspended) => Duration::ZERO,
            Ok(Outcome::Later) => hide,
            Err(error) => {
                tracing::error!(%error, "a queued job failed, and will be tried again");
                hide
            }
        };
        self.hide(&message.receipt, back_in).await;
        Handled::Retry
    }

    /// Takes messages from the queue until the future is dropped. Those already taken run on.
    pub async fn consume_queue(&self) -> Infallible {
        let room = Arc::new(Semaphore::new(AT_A_TIME));
        loop {
            let permit = room.clone().acquire_owned().await;
            match self.0.queue.receive(HIDE_LOCALLY, Duration::from_secs(20)).await {
                Ok(Some(message)) => {
                    let app = self.clone();
                    self.0.turns.spawn(async move {
                        app.work_and_acknowledge(message).await;
                        drop(permit);
                    });
                }
                Ok(None) => {}
                Err(error) => {
                    tracing::error!(%error, "cannot read the queue");
                    tokio::time::sleep(Duration::from_secs(5)).await;
                }
            }
        }
    }

    async fn work_and_acknowledge(&self, message: Received) {
        let receipt = message.receipt.clone();
        if self.work(message, HIDE_LOCALLY, None).await == Handled::Done
            && let Err(error) = self.0.queue.acknowledge(&receipt).await
        {
            tracing::warn!(%error, "a finished message will be delivered again");
        }
    }

    async fn attend(&self, body: &str, deadline: Option<Instant>) -> Result<Outcome, TurnError> {
        match serde_json::from_str(body) {
            Ok(Work::Turn(job)) => {
                Ok(match self.0.engine.resume(&job, Watch::default().until(deadline)).await? {
                    None | Some(Progress::Ended(_)) => Outcome::Done,
                    Some(Progress::Suspended) => Outcome::Suspended,
                })
            }
            Ok(Work::Message(message)) => Box::pin(self.answer_platform(message, deadline)).await,
            Err(_) => Ok(Outcome::Hopeless("it is not a job of this version".into())),
        }
    }

    async fn set_aside(&self, body: String, why: &str) -> Handled {
        let name = id::digest(&[&body]);
        match self.0.queue.dead_letter(&Outgoing { group: name.clone(), dedup: name, body }).await {
            Ok(()) => {
                tracing::error!("a queue message was dead-lettered: {why}");
                Handled::Done
            }
            Err(error) => {
                tracing::error!(%error, "cannot dead-letter a queue message");
                Handled::Retry
            }
        }
    }

    async fn keep_hidden(&self, receipt: &Receipt, hide: Duration) -> Infallible {
        loop {
            self.hide(receipt, hide).await;
            tokio::time::sleep(hide / 3).await;
        }
    }

    /// A failure costs at most an early or late redelivery, which the lease and the journal absorb.
    async fn hide(&self, receipt: &Receipt, hide: Duration) {
        if let Err(error) = self.0.queue.hide(receipt, hide).await {
            tracing::warn!(%error, "cannot change a message's visibility");
        }
    }
}
