//! Taking the lease, and picking a turn up where its journal ends.

use std::sync::Arc;
use std::time::Duration;

use jiff::ZonedDateTime;
use tokio::time::Instant;
use xclaw_core::OwnerId;
use xclaw_core::db::{Changes, DbError, Stored};
use xclaw_core::ports::Expect;
use xclaw_core::repo::sessions::{self, Message, Role};
use xclaw_memory::Recollection;

use super::{Driver, Halt, TICK, recalling, titling};
use crate::context::Context;
use crate::engine::Engine;
use crate::engine::slots::Slot;
use crate::event::Narrator;
use crate::machine::{Limits, Machine};
use crate::notices;
use crate::tool::Registry;
use crate::turn::{
    Attempt, Ending, Failure, Head, Input, Lease, Shelf, State, TurnRecord, TurnRequest,
};

const FRUITLESS_ATTEMPTS: u32 = 5;

/// What was read of a conversation that nobody holds, and of the turn to run in it.
pub(in crate::engine) struct Start<'a> {
    pub request: &'a TurnRequest,
    pub head: Option<Stored<Head>>,
    pub record: Option<Stored<TurnRecord>>,
    pub token_allowance: u64,
    /// The owner of the memory that the turn's sender uses.
    pub home: OwnerId,
}

impl<'a> Driver<'a> {
    pub(in crate::engine) async fn run(
        engine: &'a Engine,
        start: Start<'_>,
        slot: &'a Slot,
        narrator: &'a Narrator,
        deadline: Option<Instant>,
    ) -> Result<Ending, Halt> {
        let request = start.request;
        if request.input.is_upkeep() && start.head.is_none() && start.record.is_none() {
            // There is nothing to forget, and no reason to open a session.
            let is_reset = request.input == Input::Reset;
            let reply = if is_reset { notices::RESET } else { notices::NOTHING_TO_COMPACT };
            let ending = engine
                .answer(request, async { Ok(Ending::completed(reply)) })
                .await
                .map_err(Halt::Failed)?;
            narrator.conclude(&ending);
            return Ok(ending);
        }
        let resumed = start
            .record
            .as_ref()
            .is_some_and(|record| matches!(record.value.state, State::Running(_)));
        // Reading ahead of the commit is safe: it succeeds only if nobody wrote since the head was read.
        let ((context, recollection), registry, untitled) = tokio::join!(
            recalling::read(engine, &start),
            engine.parts.tools.current(),
            titling::untitled(&engine.parts.db, &start),
        );
        let (mut driver, mut changes) =
            Self::prepare(engine, registry, start, recollection, slot, narrator, deadline);
        if let Some(mut session) = untitled? {
            session.value.title = titling::title(&request.input);
            changes.replace(&session);
        }
        let journal = async { if resumed { driver.shelf.journal().await } else { Ok(Vec::new()) } };
        let (taken, journal) = tokio::join!(driver.lease.commit(changes), journal);
        taken?;
        narrator.turn_is_stored();

        if request.input == Input::Reset {
            return driver.finish_reset(context.unwrap_or_default()).await;
        }
        if let Input::Note(text) = &request.input {
            return driver.finish_note(text).await;
        }
        match context.and_then(|context| Ok((context, journal?))) {
            Ok((context, journal)) => {
                driver.set_context(context);
                for Stored { value: step, .. } in journal {
                    driver.elapsed_before = Duration::from_millis(step.elapsed_ms);
                    driver.apply(step.entry);
                }
            }
            Err(error @ (DbError::Damaged(..) | DbError::Newer(_))) => {
                tracing::error!(%error, "the turn cannot be read");
                return driver.give_up(Failure::Unreadable, notices::UNREADABLE).await;
            }
            Err(error) if driver.attempt.count <= FRUITLESS_ATTEMPTS => return Err(error.into()),
            Err(_) => {}
        }
        if driver.attempt.count > FRUITLESS_ATTEMPTS {
            tracing::error!(
                "the turn made no progress in {FRUITLESS_ATTEMPTS} attempts, and is given up"
            );
            engine.parts.queue.dead_letter(&engine.job(request)?).await?;
            return driver.give_up(Failure::Abandoned, notices::ABANDONED).await;
        }
        if request.engine.is_some_and(|id| id != engine.id) {
            return driver.finish_stopped().await;
        }
        if resumed {
            tracing::info!(steps = driver.machine.entries(), "resuming the turn");
            if driver.shelf.stop_requested().await? {
                return driver.finish_stopped().await;
            }
        }
        driver.work().await
    }

    /// The driver, and the transaction that makes it the holder of the lease.
    fn prepare(
        engine: &'a Engine,
        registry: Arc<Registry>,
        start: Start<'_>,
        recollection: Option<Recollection>,
        slot: &'a Slot,
        narrator: &'a Narrator,
        deadline: Option<Instant>,
    ) -> (Self, Changes) {
        let Start { request, head, record, token_allowance, .. } = start;
        let (db, owner) = (&engine.parts.db, &request.owner);
        let now = db.clock().now();
        let mut changes = Changes::default();

        let (expect, head) = match head {
            Some(head) => (head.unchanged(), head.value),
            None => {
                let session = sessions::create(
                    &mut changes,
                    owner,
                    &request.conversation,
                    titling::title(&request.input),
                    now,
                );
                (Expect::Absent, Head::new(session))
            }
        };
        let mut lease = Lease::new(
            db,
            Head::key(owner, &request.conversation),
            head,
            expect,
            request.id.clone(),
        );

        let old = record;
        let mut record =
            old.as_ref().map_or_else(|| TurnRecord::new(request, now), |old| old.value.clone());
        let attempt = match record.state {
            State::Running(last) => {
                let count = if lease.steps > last.steps { 1 } else { last.count + 1 };
                Attempt { steps: lease.steps, count, ..last }
            }
            State::Queued | State::Ended(_) | State::Erased => {
                lease.head.last_message += u64::from(request.input.question().is_some());
                if let Input::Message(text) | Input::Scheduled { prompt: text, .. } = &request.input
                {
                    record.guidance = registry.guidance(text);
                }
                if let Input::Message(said) | Input::Command { said, .. } = &request.input {
                    record.notes = std::mem::take(&mut lease.head.notes);
                    if matches!(request.input, Input::Message(_)) {
                        record.plan = lease.head.plan.clone();
                    }
                    let message = Message {
                        id: lease.head.last_message,
                        role: Role::User,
                        content: said.to_owned(),
                        attachments: request.attachments.clone(),
                        unprompted: false,
                        turn: request.id.to_string(),
                        created_at: record.created_at,
                    };
                    lease.head.updated_at = Some(now);
                    sessions::append(&mut changes, owner, lease.head.session, &message);
                }
                Attempt { place: lease.head.last_message, token_allowance, steps: 0, count: 1 }
            }
        };
        record.state = State::Running(attempt);
        record.recollection = record.recollection.or(recollection);
        let shelf = Shelf::of(db, request);
        shelf.put_record(&mut changes, &record, old.as_ref());

        let sent = record.created_at.to_zoned_datetime(engine.parts.timezone.clone());
        let limits = Limits {
            rounds: engine.parts.settings.max_tool_iterations,
            tokens: attempt.token_allowance,
        };
        let said = request.input.question().unwrap_or_default();
        let question = stamped(&notices::framed(said, &record.notes, &request.attachments), &sent);
        let question = record.plan.before(question);
        let machine = Machine::new(question.clone(), Some(request.id.to_string()), limits)
            .with_plan(record.plan.clone());
        let began = Instant::now();
        let driver = Self {
            engine,
            registry,
            slot,
            narrator,
            deadline,
            shelf,
            lease,
            record,
            attempt,
            context: Context::default(),
            question,
            recalled: <_>::default(),
            album: <_>::default(),
            machine,
            began,
            elapsed_before: Duration::ZERO,
            next_tick: began + TICK,
            unwritten: Changes::default(),
            compaction_failed: false,
        };
        (driver, changes)
    }
}

/// The time travels with the message, because a clock in the system prompt would defeat caching.
fn stamped(message: &str, sent: &ZonedDateTime) -> String {
    let weekday =
        "一二三四五六日".chars().nth(sent.weekday().to_monday_zero_offset().unsigned_abs().into());
    let (day, time) = (sent.strftime("%Y-%m-%d"), sent.strftime("%H:%M UTC%:z"));
    format!("{message}\n\n[{day} 周{} {time}]", weekday.unwrap_or_default())
}
