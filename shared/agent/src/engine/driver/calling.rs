//! Running the tools that the model called.

use futures::StreamExt;
use futures::future::OptionFuture;
use xclaw_core::db::Changes;

use super::{Break, Driver};
use crate::machine::{Entry, Pending};
use crate::tool::{Effect, Invocation, ToolContext};
use crate::turn::LeaseError;

const AT_A_TIME: usize = 5;

impl Driver<'_> {
    /// Runs the next stretch of read-only calls side by side, or else the next call alone, so that a
    /// read which follows a write sees it.
    pub(super) async fn call_tools(&mut self, pending: Vec<Pending>) -> Result<(), Break> {
        let parts = &self.engine.parts;
        let context = ToolContext::of_turn(&self.record.request, parts.db.clone()).await?;
        let mut reads = Vec::new();
        for Pending { index, call, veto } in pending {
            let invocation = match veto {
                Some(why) => Invocation::refused(why),
                None => parts.registry.prepare(&call.name, call.arguments, &context.speaker),
            };
            match invocation.effect() {
                Effect::ReadOnly => reads.push((index, invocation)),
                _ if reads.is_empty() => {
                    return self.call_alone(index, &invocation, &context).await;
                }
                _ => break,
            }
        }

        let context = &context;
        let running: Vec<_> = reads
            .into_iter()
            .map(|(call, invocation)| async move { (call, invocation.run(context).await.0) })
            .collect();
        let mut finished = futures::stream::iter(running).buffer_unordered(AT_A_TIME);
        while let Some((call, outcome)) = self.attend(finished.next()).await? {
            self.journal(Entry::Returned { call, outcome }, Changes::default()).await?;
        }
        Ok(())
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
            match self.journal(Entry::Returned { call, outcome }, writes.changes).await {
                Err(LeaseError::Conflict) => {}
                Err(error) => return Err(error.into()),
                Ok(()) => return self.attend(OptionFuture::from(writes.sequel)).await.map(drop),
            }
        }
        let outcome = invocation.outpaced();
        Ok(self.journal(Entry::Returned { call, outcome }, Changes::default()).await?)
    }
}
