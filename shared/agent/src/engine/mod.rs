//! Running turns: one at a time in each conversation, to their end, whatever happens to the process.

mod admission;
mod control;
mod driver;
mod measuring;
mod slots;

use std::sync::Arc;
use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};
use xclaw_core::db::{Db, DbError, Stored};
use xclaw_core::ports::{Queue, QueueError};
use xclaw_core::repo::links;
use xclaw_core::settings::AgentSettings;
use xclaw_core::trace;
use xclaw_llm::Model;

pub use self::control::TurnView;
use self::driver::{Driver, Halt, Start};
pub use self::measuring::ContextSize;
use self::slots::Slots;
use crate::event::{Event, Narrator};
use crate::tool::Toolbox;
use crate::turn::{self, Ending, Head, Job, Shelf, State, TurnId, TurnRecord, TurnRequest};

const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);

/// What an [`Engine`] is made of.
pub struct Parts {
    pub db: Db,
    pub queue: Arc<dyn Queue>,
    pub model: Arc<dyn Model>,
    /// Describes images for `model`. Without it, `model` is shown them.
    pub vision: Option<Arc<dyn Model>>,
    pub tools: Arc<Toolbox>,
    pub settings: AgentSettings,
    /// For the time that the model is told, and for the day that budgets count in.
    pub timezone: TimeZone,
}

pub struct Engine {
    id: u64,
    parts: Parts,
    slots: Slots,
    closing: CancellationToken,
}

/// How a caller follows a turn that it runs in place.
#[derive(Default)]
pub struct Watch {
    events: Option<UnboundedSender<Event>>,
    stored: Option<Arc<Notify>>,
    deadline: Option<Instant>,
}

impl Watch {
    pub fn events(self, events: Option<UnboundedSender<Event>>) -> Self {
        Self { events, ..self }
    }

    /// Notifies `stored` once the turn has met every refusal and can be polled, unless it ends first.
    pub fn announcing(self, stored: Arc<Notify>) -> Self {
        Self { stored: Some(stored), ..self }
    }

    /// When this process must let go of the turn.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Ended(Ending),
    /// The deadline or a shutdown came first. What was done is saved; the turn needs running again.
    Suspended,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TurnError {
    #[error("this Idempotency-Key was already used for a different request")]
    Mismatch,
    /// Holds the name of the setting.
    #[error("today's `{0}` is used up")]
    OverBudget(&'static str),
    #[error(transparent)]
    Db(#[from] DbError),
    #[error(transparent)]
    Queue(#[from] QueueError),
}

impl Engine {
    pub fn new(parts: Parts) -> Self {
        let id = xclaw_core::id::unique();
        Self { id, parts, slots: Slots::default(), closing: CancellationToken::new() }
    }

    /// Keeps other processes, which may lack this one's tools, from going on with the turn.
    pub fn confine(&self, request: &mut TurnRequest) {
        request.engine = Some(self.id);
    }

    /// Runs a turn here, after those ahead of it. A turn that has been started before is resumed,
    /// and one that has ended is only retold.
    ///
    /// Dropping the future is as good as a crash: safe, but the lease must lapse first.
    pub async fn run(&self, request: &TurnRequest, watch: Watch) -> Result<Progress, TurnError> {
        let narrator = Narrator::new(watch.events).announcing(watch.stored);
        let running = self.run_in_order(request, narrator, watch.deadline);
        running.instrument(trace::current_or(&request.id)).await
    }

    /// Runs the turn that a queue message points at. `None` means that it has expired.
    pub async fn resume(&self, job: &Job, watch: Watch) -> Result<Option<Progress>, TurnError> {
        let Job::Turn { caller, turn } = job;
        match Shelf::new(&self.parts.db, caller, turn).record().await? {
            Some(record) => self.run(&record.value.request, watch).await.map(Some),
            None => Ok(None),
        }
    }

    /// Waits for a turn that runs elsewhere, and retells it once it has ended.
    pub async fn wait(&self, request: &TurnRequest, watch: Watch) -> Result<Progress, TurnError> {
        self.wait_with(request, &Narrator::new(watch.events), watch.deadline).await
    }

    /// Makes every turn in this process, now and later, return [`Progress::Suspended`].
    pub fn suspend_all(&self) {
        self.closing.cancel();
    }

    /// The day that budgets count in.
    pub fn today(&self) -> Date {
        self.parts.timezone.to_datetime(self.parts.db.clock().now()).date()
    }

    async fn run_in_order(
        &self,
        request: &TurnRequest,
        narrator: Narrator,
        deadline: Option<Instant>,
    ) -> Result<Progress, TurnError> {
        let db = &self.parts.db;
        let slot = self.slots.of(turn::group(&request.owner, &request.conversation));
        let _turn = match slot.turn.try_lock() {
            Ok(turn) => turn,
            Err(_) if self.accept(request).await? => {
                return self.wait_with(request, &narrator, deadline).await;
            }
            Err(_) => {
                narrator.turn_is_stored();
                tokio::select! {
                    turn = slot.turn.lock() => turn,
                    () = self.time_to_go(deadline) => return Ok(Progress::Suspended),
                }
            }
        };

        let mut pause = FIRST_PAUSE;
        loop {
            let (head, record, first_in_line, allowance, home) = tokio::try_join!(
                Head::load(db, &request.owner, &request.conversation),
                async { Shelf::of(db, request).record().await },
                Shelf::first_in_line(db, &request.owner, &request.conversation),
                self.allowance(&request.owner),
                links::home(db, &request.owner),
            )?;
            if let Some(ending) = self.retell(request, record.as_ref(), &narrator).await? {
                return Ok(Progress::Ended(ending));
            }
            let claim = head.as_ref().and_then(|head| head.value.claim.as_ref());
            let ahead: Vec<_> =
                claim.map(|claim| claim.turn.clone()).into_iter().chain(first_in_line).collect();
            if record.is_none() {
                allowance.check(request)?;
                // A turn that has to wait takes its place, so that no later one overtakes it.
                if !ahead.is_empty() {
                    self.accept(request).await?;
                    continue;
                }
            } else {
                narrator.turn_is_stored();
            }
            if self.closing.is_cancelled() || deadline.is_some_and(|at| at <= Instant::now()) {
                return Ok(Progress::Suspended);
            }
            if head.as_ref().is_some_and(|head| head.value.is_busy(db.clock().now())) {
                self.pause(&mut pause, deadline).await;
                continue;
            }

            let earlier = self.first_unfinished(&ahead, request).await?;
            let silent = Narrator::default();
            let (request, record, narrator) = match &earlier {
                Some(earlier) => (&earlier.value.request, Some(earlier.clone()), &silent),
                None => (request, record, &narrator),
            };
            let start = Start { request, head, record, token_allowance: allowance.tokens, home };
            let span = if earlier.is_some() { trace::span(&request.id) } else { Span::none() };
            // Boxed, or every waiting request would carry the whole driver in its own future.
            match Box::pin(Driver::run(self, start, &slot, narrator, deadline))
                .instrument(span)
                .await
            {
                Ok(ending) if earlier.is_none() => return Ok(Progress::Ended(ending)),
                Ok(_) | Err(Halt::LeaseLost) => {}
                Err(Halt::Suspended) => return Ok(Progress::Suspended),
                Err(Halt::Failed(error)) => return Err(error),
            }
        }
    }

    /// The turn among `ahead` that must run before `request`: one that a dead process left, or one
    /// that has waited longer.
    async fn first_unfinished(
        &self,
        ahead: &[TurnId],
        request: &TurnRequest,
    ) -> Result<Option<Stored<TurnRecord>>, DbError> {
        for turn in ahead.iter().take_while(|turn| **turn != request.id) {
            let record =
                Shelf::new(&self.parts.db, request.owner.principal(), turn).record().await?;
            if record.as_ref().is_some_and(|record| record.value.ending().is_none()) {
                return Ok(record);
            }
        }
        Ok(None)
    }

    async fn wait_with(
        &self,
        request: &TurnRequest,
        narrator: &Narrator,
        deadline: Option<Instant>,
    ) -> Result<Progress, TurnError> {
        let mut pause = FIRST_PAUSE;
        loop {
            let record = Shelf::of(&self.parts.db, request).record().await?;
            if let Some(ending) = self.retell(request, record.as_ref(), narrator).await? {
                return Ok(Progress::Ended(ending));
            }
            if !self.pause(&mut pause, deadline).await {
                return Ok(Progress::Suspended);
            }
        }
    }

    /// Checks that `record` is of the same request, and tells its story if it has ended.
    async fn retell(
        &self,
        request: &TurnRequest,
        record: Option<&Stored<TurnRecord>>,
        narrator: &Narrator,
    ) -> Result<Option<Ending>, TurnError> {
        let Some(record) = record.map(|record| &record.value) else { return Ok(None) };
        if !record.is_of(request) {
            return Err(TurnError::Mismatch);
        }
        let ending = record.ending();
        if ending.is_some() {
            self.narrate(record, narrator).await?;
        }
        Ok(ending)
    }

    async fn narrate(&self, record: &TurnRecord, narrator: &Narrator) -> Result<(), DbError> {
        if narrator.is_heard() && matches!(record.state, State::Running(_) | State::Ended(_)) {
            let journal = Shelf::of(&self.parts.db, &record.request).journal().await?;
            for (number, step) in journal.iter().enumerate() {
                narrator.step(number, &step.value.entry);
            }
        }
        if let Some(ending) = record.ending() {
            narrator.conclude(&ending);
        }
        Ok(())
    }

    /// Sleeps between two looks at the store, longer each time. `false` means that time is up.
    async fn pause(&self, pause: &mut Duration, deadline: Option<Instant>) -> bool {
        let slept = tokio::time::timeout(*pause, self.time_to_go(deadline)).await.is_err();
        *pause = (*pause * 2).min(LONGEST_PAUSE);
        slept
    }

    async fn time_to_go(&self, deadline: Option<Instant>) {
        match deadline {
            Some(deadline) => {
                drop(tokio::time::timeout_at(deadline, self.closing.cancelled()).await)
            }
            None => self.closing.cancelled().await,
        }
    }
}
