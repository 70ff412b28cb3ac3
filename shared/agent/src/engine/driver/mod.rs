//! One attempt at a turn: take the lease, do what the machine says, journal each outcome, settle.

mod asking;
mod calling;
mod looking;
mod recalling;
mod settling;
mod starting;
mod titling;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use xclaw_core::db::{Changes, DbError};
use xclaw_core::id;
use xclaw_core::ports::QueueError;
use xclaw_core::repo::sessions;
use xclaw_core::repo::usage::{self, Usage};
use xclaw_llm::ModelError;
use xclaw_memory::Held;

pub(super) use self::starting::Start;
use super::slots::Slot;
use super::{Engine, TurnError};
use crate::context::Context;
use crate::event::Narrator;
use crate::machine::{Entry, Machine, Next};
use crate::notices;
use crate::tool::Registry;
use crate::turn::{Attempt, Ending, Input, Lease, LeaseError, Shelf, Step, TurnRecord};

/// How soon a request to stop from another process is noticed.
const TICK: Duration = Duration::from_secs(1);

/// Why an attempt left its turn unfinished.
pub(super) enum Halt {
    LeaseLost,
    Suspended,
    Failed(TurnError),
}

/// Why the loop ended before the machine had an answer.
enum Break {
    Stopped,
    /// Holds the notice of the bound that was met.
    Bound(&'static str),
    Model(ModelError),
    Halt(Halt),
}

impl From<DbError> for Halt {
    fn from(error: DbError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<QueueError> for Halt {
    fn from(error: QueueError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<LeaseError> for Halt {
    fn from(error: LeaseError) -> Self {
        match error {
            LeaseError::Lost | LeaseError::Conflict => Self::LeaseLost,
            LeaseError::Db(error) => error.into(),
        }
    }
}

impl<E: Into<Halt>> From<E> for Break {
    fn from(error: E) -> Self {
        Self::Halt(error.into())
    }
}

pub(super) struct Driver<'a> {
    engine: &'a Engine,
    /// The tools as they were when this attempt began, or when the model last looked for one.
    registry: Arc<Registry>,
    slot: &'a Slot,
    narrator: &'a Narrator,
    deadline: Option<Instant>,
    shelf: Shelf<'a>,
    lease: Lease<'a>,
    record: TurnRecord,
    attempt: Attempt,
    context: Context,
    /// The user's message with its time.
    question: String,
    /// The text that follows it from the owner's memory, and what that adds to the context.
    recalled: (String, Held),
    album: looking::Album,
    machine: Machine,
    began: Instant,
    /// The time that earlier attempts spent.
    elapsed_before: Duration,
    next_tick: Instant,
    /// What the last model call left to write. It lands with the attempt's end, which saves a round trip.
    unwritten: Changes,
    compaction_failed: bool,
}

impl Driver<'_> {
    async fn work(&mut self) -> Result<Ending, Halt> {
        let broken = loop {
            if let Input::Command { tool, arguments, .. } = self.record.request.input.clone() {
                match self.call_for_person(&tool, arguments).await {
                    Ok(ending) => return self.finish_command(ending).await,
                    Err(broken) => break broken,
                }
            }
            if self.record.request.input == Input::Compact {
                match self.compact_all().await {
                    Ok(ending) => return self.settle(ending, Vec::new()).await,
                    Err(broken) => break broken,
                }
            }
            let step = match self.machine.next() {
                Next::Finish(answer) => return self.finish(answer).await,
                Next::Ask if self.has_images_to_look_at() => self.look().await,
                Next::Ask => match self.machine.newly_blocked().cloned() {
                    Some(plan) => self.record_blocked(plan).await,
                    None => self.ask().await,
                },
                Next::Run(pending) => self.call_tools(pending).await,
            };
            if let Err(broken) = step {
                break broken;
            }
        };
        match broken {
            Break::Stopped => self.finish_stopped().await,
            Break::Bound(why) => self.finish_early(why).await,
            Break::Model(error) => self.finish_failed(&error).await,
            Break::Halt(Halt::Suspended) => {
                self.lease.hand_over(std::mem::take(&mut self.unwritten)).await?;
                Err(Halt::Suspended)
            }
            Break::Halt(halt) => Err(halt),
        }
    }

    /// Awaits the model or a tool, while keeping the lease and watching for reasons to give up.
    /// Writes never go through here: one dropped halfway would leave the lease in doubt.
    async fn attend<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Break> {
        let left = self.engine.parts.settings.turn_timeout.saturating_sub(self.elapsed_before);
        let out_of_time = tokio::time::sleep_until(self.began + left);
        let time_to_go = self.engine.time_to_go(self.deadline);
        tokio::pin!(work, out_of_time, time_to_go);
        loop {
            tokio::select! {
                biased;
                () = &mut out_of_time => return Err(Break::Bound(notices::OUT_OF_TIME)),
                () = &mut time_to_go => return Err(Halt::Suspended.into()),
                () = self.slot.nudge.notified() => {}
                () = tokio::time::sleep_until(self.next_tick) => {}
                outcome = &mut work => return Ok(outcome),
            }
            self.heed_stop().await?;
            self.lease.renew_if_due().await?;
        }
    }

    async fn heed_stop(&mut self) -> Result<(), Break> {
        let requested = self.shelf.stop_requested().await?;
        self.next_tick = Instant::now() + TICK;
        if requested { Err(Break::Stopped) } else { Ok(()) }
    }

    /// Journals `entry` in one transaction with `changes`, and then acts on it.
    async fn journal(&mut self, entry: Entry, mut changes: Changes) -> Result<(), LeaseError> {
        let entry = self.put_step(entry, &mut changes);
        let committed = self.lease.commit(changes).await;
        match committed {
            Ok(()) => self.apply(entry),
            Err(_) => self.lease.steps = self.machine.entries(),
        }
        committed
    }

    fn put_step(&mut self, entry: Entry, changes: &mut Changes) -> Entry {
        let cost = match &entry {
            Entry::Replied { reply, .. } => Some(reply.usage),
            Entry::Compacted { usage } => Some(*usage),
            Entry::Looked { sight } if sight.usage.tokens() > 0 => Some(sight.usage),
            _ => None,
        };
        if let Some(cost) = cost {
            self.charge(cost, changes);
        }
        let elapsed = self.elapsed_before + self.began.elapsed();
        let step = Step { entry, elapsed_ms: elapsed.as_millis().try_into().unwrap_or(u64::MAX) };
        self.shelf.put_step(changes, &self.record, self.machine.entries(), &step);
        self.lease.steps = self.machine.entries() + 1;
        step.entry
    }

    fn charge(&self, cost: Usage, changes: &mut Changes) {
        let (db, owner) = (&self.engine.parts.db, &self.record.request.owner);
        usage::record(db, changes, owner, self.engine.today(), cost);
    }

    fn apply(&mut self, entry: Entry) {
        self.narrator.step(self.machine.entries(), &entry);
        self.machine.apply(entry);
    }

    /// Names everything that comes before this turn's messages, and any rewriting of them.
    fn binding(&self) -> String {
        let edits = format!("{} {}", self.machine.edits(), self.images_withheld());
        id::digest(&[self.registry.prefix(), self.context.edition(), &edits])
    }

    fn partition(&self) -> String {
        sessions::partition(&self.record.request.owner, self.lease.head.session)
    }
}
