//! Driving the machine through one errand.

use std::time::Duration;

use futures::StreamExt;
use tokio::time::{Instant, timeout_at};
use xclaw_core::db::{Changes, DbError};
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::repo::usage;
use xclaw_llm::{ErrorKind, Request};

use super::{Answer, Crew, Errand, Pledge, Unfinished};
use crate::machine::{Entry, Limits, Machine, Next, Pending};
use crate::tool::Invocation;
use crate::turn::Step;
use crate::{cost, notices};

const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);
/// What a reply is expected to cost, before it is known.
const REPLY_TOKENS: u64 = 500;

struct Run<'a> {
    crew: &'a Crew<'a>,
    errand: &'a Errand<'a>,
    machine: Machine,
    /// Stands for everything that comes before the errand's messages.
    prefix: String,
    until: Instant,
}

impl Crew<'_> {
    /// The errand's checked answer. A finished one's comes from its journal, at no cost.
    pub async fn run(&self, errand: &Errand<'_>) -> Result<Result<Answer, Unfinished>, DbError> {
        // The crew's tokens are shared, and so are checked outside the machine.
        let limits = Limits { rounds: errand.rounds, tokens: u64::MAX };
        let machine = Machine::new(errand.question.clone(), None, limits);
        let tools = serde_json::to_string(errand.tools.listed()).unwrap_or_default();
        let prefix = id::digest(&[errand.system, &tools, &errand.question]);
        let until = self.until.checked_sub(errand.leave.time).unwrap_or_else(Instant::now);
        let mut run = Run { crew: self, errand, machine, prefix, until };
        run.catch_up().await?;
        timeout_at(until, run.finish()).await.unwrap_or(Ok(Err(Unfinished::OutOfTime)))
    }
}

impl<'a> Run<'a> {
    async fn finish(&mut self) -> Result<Result<Answer, Unfinished>, DbError> {
        loop {
            match self.machine.next() {
                Next::Finish(why) if !self.machine.has_answered() => {
                    return Ok(Err(Unfinished::GaveUp(why)));
                }
                Next::Finish(answer) => match (self.errand.check)(&answer) {
                    Ok(()) => return Ok(Ok(self.answer(answer))),
                    Err(why) if self.machine.was_corrected() => {
                        return Ok(Err(Unfinished::Malformed { answer: self.answer(answer), why }));
                    }
                    Err(why) => {
                        self.journal(Entry::Corrected { note: notices::correction(&why) }).await?
                    }
                },
                Next::Run(pending) => self.call_tools(pending).await?,
                Next::Ask => match self.ask().await {
                    Ok((entry, _pledge)) => self.journal(entry).await?,
                    Err(unfinished) => return Ok(Err(unfinished)),
                },
            }
        }
    }

    fn answer(&self, text: String) -> Answer {
        Answer { text, findings: self.machine.successes().map(|it| it.text.clone()).collect() }
    }

    /// The pledge must be held until the reply's real cost has been counted.
    async fn ask(&self) -> Result<(Entry, Pledge<'a>), Unfinished> {
        if Instant::now() >= self.until {
            return Err(Unfinished::OutOfTime);
        }
        let binding = id::digest(&[&self.prefix, &self.machine.edits()]);
        let messages = self.machine.transcript(&binding);
        let (system, tools) = (self.errand.system, self.errand.tools.listed());
        let request = Request { system, tools, messages: &messages, cache_key: Some(&self.prefix) };
        let expected = cost::estimate(&request, Vec::new()).tokens() + REPLY_TOKENS;
        let pledge =
            self.crew.pledge(expected, self.errand.leave.tokens).ok_or(Unfinished::OutOfTokens)?;
        let entry = match self.crew.agency.model.complete(request, None).await {
            Ok(mut reply) => {
                reply.usage = cost::of(&request, &reply);
                Ok(Entry::Replied { reply, binding })
            }
            Err(error) => match error.kind {
                ErrorKind::ContextOverflow if self.machine.can_clip() => Ok(Entry::Clipped),
                ErrorKind::StaleReasoning if self.machine.can_unsign() => Ok(Entry::Unsigned),
                _ => {
                    tracing::warn!(%error, "the model failed on an errand");
                    Err(Unfinished::Model(error))
                }
            },
        };
        Ok((entry?, pledge))
    }

    async fn call_tools(&mut self, pending: Vec<Pending>) -> Result<(), DbError> {
        let (tools, context) = (self.errand.tools, self.crew.context);
        let calls = pending.into_iter().map(|Pending { index, call, veto }| async move {
            let invocation = match veto {
                Some(why) => Invocation::refused(why),
                None => tools.prepare(&call.name, call.arguments, &context.speaker),
            };
            let mut outcome = invocation.read_only().run(context).await.0;
            // Only the answer goes any further.
            (outcome.data, outcome.attachments) = Default::default();
            Entry::returned(index, outcome)
        });
        let calls: Vec<_> = calls.collect();
        let entries = futures::stream::iter(calls).buffered(self.crew.agency.parallel_tools.max(1));
        self.journal_all(entries.collect().await).await
    }

    async fn journal(&mut self, entry: Entry) -> Result<(), DbError> {
        self.journal_all(vec![entry]).await
    }

    /// If someone else has run the same errand further meanwhile, their steps count instead.
    async fn journal_all(&mut self, entries: Vec<Entry>) -> Result<(), DbError> {
        let (db, owner) = (&self.crew.context.db, &self.crew.context.speaker);
        let today = self.crew.agency.timezone.to_datetime(db.clock().now()).date();
        for entry in entries {
            let (mut changes, mut bill) = (Changes::default(), Changes::default());
            if let Entry::Replied { reply, .. } = &entry {
                usage::record(db, &mut bill, owner, today, reply.usage);
            }
            let Key { partition, sort } = &self.errand.journal;
            let key = Key::new(partition, format!("{sort}#{:06}", self.machine.entries()));
            let step = Step { entry, elapsed_ms: 0 };
            changes
                .put_until(key, &step, Expect::Absent, db.clock().after(KEPT))
                .append(bill.clone());
            if !db.try_commit(changes).await? {
                if !bill.is_empty() {
                    db.commit(bill).await?;
                }
                return self.catch_up().await;
            }
            self.apply(step.entry);
        }
        Ok(())
    }

    async fn catch_up(&mut self) -> Result<(), DbError> {
        let Key { partition, sort } = &self.errand.journal;
        let steps = self.crew.context.db.query::<Step>(Query::new(partition, format!("{sort}#")));
        let known = self.machine.entries();
        steps.await?.into_iter().skip(known).for_each(|step| self.apply(step.value.entry));
        Ok(())
    }

    fn apply(&mut self, entry: Entry) {
        if let Entry::Replied { reply, .. } = &entry {
            self.crew.count(reply.usage);
        }
        self.machine.apply(entry);
    }
}
