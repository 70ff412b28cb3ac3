//! The queue's consumer: one message at a time on Lambda, many at once in the local server.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::TryFutureExt;
use futures::future::OptionFuture;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tracing::{Instrument, Span};
use xclaw_agent::{Job, Progress, Watch};
use xclaw_channels::Incoming;
use xclaw_core::metrics::Metric;
use xclaw_core::ports::{Outgoing, Queue, Receipt, Received};
use xclaw_core::{id, trace};
use xclaw_jobs::{JobError, Outcome};
use xclaw_research::reports::Order;

use crate::App;

const TURNS_AT_A_TIME: usize = 32;
const PUSHES_AT_A_TIME: usize = 16;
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
    Job(xclaw_jobs::Job),
    Report(Order),
}

impl Work {
    fn span(&self) -> Span {
        match self {
            Self::Turn(Job::Turn { turn, .. }) => trace::span(turn),
            // The engine marks its own lines.
            Self::Turn(_) => Span::none(),
            Self::Message(message) => trace::span(&message.trace_id()),
            Self::Job(job) => trace::span(&job.id()),
            Self::Report(order) => trace::span(&order.call),
        }
    }
}

/// Reports a failed message that its queue will now move to the dead letters without a word.
pub fn note_last_failure(body: &str) {
    let work = serde_json::from_str::<Work>(body).ok();
    let span = work.as_ref().map_or_else(Span::none, Work::span);
    span.in_scope(|| tracing::error!("a message failed for the last time, and is dead-lettered"));
    if matches!(work, Some(Work::Message(_) | Work::Job(xclaw_jobs::Job::Push(_)))) {
        Metric::UndeliveredReplies.record(1);
    }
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
        let Ok(work) = serde_json::from_str::<Work>(&message.body) else {
            return self.set_aside(message.body, "it is not a job of this version").await;
        };
        let span = work.span();
        // Boxed, or the worker's future nests deeper than the compiler will lay out.
        Box::pin(self.see_through(work, message, hide, deadline)).instrument(span).await
    }

    async fn see_through(
        &self,
        work: Work,
        message: Received,
        hide: Duration,
        deadline: Option<Instant>,
    ) -> Handled {
        tracing::info!("taken from the queue");
        let queue = match &work {
            Work::Job(job) if !job.needs_model() => &*self.0.pushes,
            _ => &*self.0.queue,
        };
        let outcome = tokio::select! {
            outcome = self.attend(work, deadline) => outcome,
            never = keep_hidden(queue, &message.receipt, hide) => match never {},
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
        hide_for(queue, &message.receipt, back_in).await;
        Handled::Retry
    }

    /// Takes messages from both queues until the future is dropped. Those already taken run on.
    pub async fn consume_queues(&self) -> Infallible {
        tokio::select! {
            never = self.consume(&self.0.queue, TURNS_AT_A_TIME) => never,
            never = self.consume(&self.0.pushes, PUSHES_AT_A_TIME) => never,
        }
    }

    async fn consume(&self, queue: &Arc<dyn Queue>, at_a_time: usize) -> Infallible {
        let room = Arc::new(Semaphore::new(at_a_time));
        loop {
            let permit = room.clone().acquire_owned().await;
            match queue.receive(HIDE_LOCALLY, Duration::from_secs(20)).await {
                Ok(Some(message)) => {
                    let (app, queue) = (self.clone(), queue.clone());
                    self.0.turns.spawn(async move {
                        app.work_and_acknowledge(&*queue, message).await;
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

    async fn work_and_acknowledge(&self, queue: &dyn Queue, message: Received) {
        let receipt = message.receipt.clone();
        if self.work(message, HIDE_LOCALLY, None).await == Handled::Done
            && let Err(error) = queue.acknowledge(&receipt).await
        {
            tracing::warn!(%error, "a finished message will be delivered again");
        }
    }

    async fn attend(&self, work: Work, deadline: Option<Instant>) -> Result<Outcome, JobError> {
        let engine = &self.0.engine;
        Ok(match work {
            Work::Turn(job) => match engine.resume(&job, Watch::default().until(deadline)).await? {
                None | Some(Progress::Ended(_)) => Outcome::Done,
                Some(Progress::Suspended) => Outcome::Suspended,
            },
            Work::Message(message) => Box::pin(self.answer_platform(message, deadline)).await?,
            Work::Job(job) => {
                let working = Box::pin(self.0.jobs.work(engine, self.registry(), &job, deadline));
                match job {
                    xclaw_jobs::Job::Report(_) => self.while_able(working, deadline).await?,
                    _ => working.await?,
                }
            }
            Work::Report(order) => {
                let filling = Box::pin(self.0.research.fill_order(&order));
                self.while_able(filling.map_ok(|()| Outcome::Done), deadline).await?
            }
        })
    }

    /// Drops `work` at the deadline or at shutdown. Its analysts' journals let another go on.
    async fn while_able<E>(
        &self,
        work: impl Future<Output = Result<Outcome, E>>,
        deadline: Option<Instant>,
    ) -> Result<Outcome, E> {
        tokio::select! {
            outcome = work => outcome,
            Some(()) = OptionFuture::from(deadline.map(tokio::time::sleep_until)) => Ok(Outcome::Suspended),
            () = self.0.closing.cancelled() => Ok(Outcome::Suspended),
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
}

async fn keep_hidden(queue: &dyn Queue, receipt: &Receipt, hide: Duration) -> Infallible {
    loop {
        hide_for(queue, receipt, hide).await;
        tokio::time::sleep(hide / 3).await;
    }
}

/// A failure costs at most an early or late redelivery, which the lease and the journal absorb.
async fn hide_for(queue: &dyn Queue, receipt: &Receipt, hide: Duration) {
    if let Err(error) = queue.hide(receipt, hide).await {
        tracing::warn!(%error, "cannot change a message's visibility");
    }
}
