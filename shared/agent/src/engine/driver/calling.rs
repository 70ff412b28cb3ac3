//! Running the tools that the model called.

use std::time::Duration;

use futures::StreamExt;
use futures::future::OptionFuture;
use serde_json::{Map, Value};
use tokio::time::Instant;
use xclaw_core::db::{Changes, DbError};

use super::{Break, Driver};
use crate::machine::{Entry, Pending};
use crate::plan::Plan;
use crate::tool::{Effect, Invocation, Purse, ToolContext, target};
use crate::turn::{Ending, Input, LeaseError};

const AT_A_TIME: usize = 5;
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

impl Driver<'_> {
    /// Runs the next stretch of read-only calls side by side, or else the next call alone, so that a
    /// read which follows a write sees it.
    pub(super) async fn call_tools(&mut self, pending: Vec<Pending>) -> Result<(), Break> {
        self.catch_up(&pending).await?;
        let context = self.tool_context().await?;
        let round = self.machine.rounds();
        let context_of = |call: usize| context.part(&format!("{round} {call}"));
        let mut reads = Vec::new();
        for Pending { index, call, veto } in pending {
            let invocation = match veto {
                Some(why) => Invocation::refused(why),
                None => self.registry.prepare(&call.name, call.arguments, &context.speaker),
            };
            match invocation.effect() {
                Effect::ReadOnly => reads.push((index, invocation)),
                _ if reads.is_empty() => {
                    return self.call_alone(index, &invocation, &context_of(index)).await;
                }
                _ => break,
            }
        }

        let running: Vec<_> =
            reads
                .into_iter()
                .map(|(call, invocation)| (call, invocation, context_of(call)))
                .map(|(call, invocation, context)| async move {
                    (call, invocation.run(&context).await.0)
                })
                .collect();
        let mut finished = futures::stream::iter(running).buffer_unordered(AT_A_TIME);
        while let Some((call, outcome)) = self.attend(finished.next()).await? {
            self.count_errands(&context).await?;
            self.journal(Entry::returned(call, outcome), Changes::default()).await?;
        }
        Ok(())
    }

    /// A turn does not wait for a server's first list of tools until the model looks for one.
    async fn catch_up(&mut self, pending: &[Pending]) -> Result<(), Break> {
        let mut names = pending.iter().map(|it| target(&it.call.name, &it.call.arguments));
        if names.any(|name| self.registry.may_lack(name)) {
            let tools = &self.engine.parts.tools;
            let newer = self.attend(tools.settled()).await?;
            // Signed reasoning is bound to the prompt that the turn began with.
            if newer.prefix() == self.registry.prefix() {
                self.registry = newer;
            }
        }
        Ok(())
    }

    /// Runs a command's tool. It only reads, so after an interruption it simply runs again.
    pub(super) async fn call_for_person(
        &mut self,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<Ending, Break> {
        let context = self.tool_context().await?;
        let invocation = self.registry.prepare(tool, arguments, &context.speaker).read_only();
        let (outcome, _) = self.attend(invocation.run(&context)).await?;
        let mut ending = Ending::completed(outcome.text);
        ending.attachments = outcome.attachments;
        ending.data = Some(Box::new(outcome.data));
        Ok(ending)
    }

    async fn tool_context(&mut self) -> Result<ToolContext, DbError> {
        let context = ToolContext::of_turn(&self.record.request, self.engine.parts.db.clone());
        let mut context = context.await?.heard_by(self.narrator.listener()).among(&self.registry);
        context.purse = Purse::new(self.machine.spare_tokens(), self.errands_end());
        context.plan = Some(self.machine.plan().clone());
        Ok(context)
    }

    pub(super) async fn record_blocked(&mut self, plan: Plan) -> Result<(), Break> {
        self.keep_plan(&plan);
        Ok(self.journal(Entry::Blocked { plan }, Changes::default()).await?)
    }

    /// A scheduled turn's plan is its own, and leaves the person's as it is.
    fn keep_plan(&mut self, plan: &Plan) {
        if !matches!(self.record.request.input, Input::Scheduled { .. }) {
            self.lease.head.plan = plan.clone();
        }
    }

    /// Errands end early enough for the model to answer with what they found.
    fn errands_end(&self) -> Instant {
        let whole = self.engine.parts.settings.turn_timeout;
        let left = whole.saturating_sub(self.elapsed_before);
        self.began + left.saturating_sub(TIME_TO_ANSWER.min(whole / 4))
    }

    async fn count_errands(&mut self, context: &ToolContext) -> Result<(), LeaseError> {
        match context.purse.uncounted() {
            0 => Ok(()),
            tokens => self.journal(Entry::Delegated { tokens }, Changes::default()).await,
        }
    }

    async fn call_alone(
        &mut self,
        call: usize,
        invocation: &Invocation,
        context: &ToolContext,
    ) -> Result<(), Break> {
        // Nothing may be changed after a request to stop was acknowledged.
        self.heed_stop().await?;
        if invocation.effect() == Effect::Outside {
            self.journal(Entry::Began { call }, Changes::default()).await?;
        }
        for attempt in 0..invocation.attempts() {
            let (outcome, writes) = self.attend(invocation.attempt(attempt, context)).await?;
            self.count_errands(context).await?;
            if let Some(plan) = &writes.plan {
                self.keep_plan(plan);
            }
            let entry = Entry::Returned { call, outcome, plan: writes.plan };
            match self.journal(entry, writes.changes).await {
                Err(LeaseError::Conflict) => {}
                Err(error) => return Err(error.into()),
                Ok(()) => return self.attend(OptionFuture::from(writes.sequel)).await.map(drop),
            }
        }
        let outcome = invocation.outpaced();
        Ok(self.journal(Entry::returned(call, outcome), Changes::default()).await?)
    }
}
