//! One call that has passed the registry: clearing it, running it and keeping its files.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::try_join_all;
use serde_json::{Map, Value};
use xclaw_core::id;
use xclaw_core::repo::{files, space};

use super::{Effect, Entry, Output, ToolContext, ToolError, ToolOutcome, Writes};
use crate::notices;

type Checked = (Arc<Entry>, Map<String, Value>);

/// A call that is ready to run, or the refusal that running it gives.
pub(crate) struct Invocation(pub(super) Result<Checked, ToolOutcome>);

impl Invocation {
    pub(crate) fn refused(why: &str) -> Self {
        Self(Err(ToolError::new(why).into()))
    }

    /// A refusal in its place, unless it only reads.
    pub(crate) fn read_only(self) -> Self {
        match self.effect() {
            Effect::ReadOnly => self,
            Effect::Stored | Effect::Outside => Self::refused(notices::READ_ONLY),
        }
    }

    pub(crate) fn effect(&self) -> Effect {
        self.0.as_ref().map_or(Effect::ReadOnly, |(tool, _)| tool.effect)
    }

    /// How often it may run while its changes keep conflicting with other writers'.
    pub(crate) fn attempts(&self) -> u32 {
        if self.effect() == Effect::Stored { 100 } else { 1 }
    }

    /// Runs it after `earlier` conflicts. Writers that come back together would clash again, and
    /// DynamoDB may then cancel every one of them.
    pub(crate) async fn attempt(
        &self,
        earlier: u32,
        context: &ToolContext,
    ) -> (ToolOutcome, Writes) {
        if earlier > 0 {
            let longest = 8 << earlier.min(6);
            tokio::time::sleep(Duration::from_millis(id::unique() % longest)).await;
        }
        self.run(context).await
    }

    /// The outcome once the attempts are used up.
    pub(crate) fn outpaced(&self) -> ToolOutcome {
        let outside = self.effect() == Effect::Outside;
        ToolError::new(if outside { notices::OUTCOME_UNKNOWN } else { notices::OUTPACED }).into()
    }

    pub(crate) async fn run(&self, context: &ToolContext) -> (ToolOutcome, Writes) {
        let (tool, args) = match &self.0 {
            Ok(checked) => checked,
            Err(refusal) => return (refusal.clone(), Writes::default()),
        };
        let name = &tool.definition.name;
        // Outside the time limit, since a person may take a while.
        let cleared = AssertUnwindSafe(tool.clear(args, context)).catch_unwind().await;
        let broken = |_| Err(ToolError::new(format!("工具 {name} 发生内部错误，没有执行。")));
        if let Err(refusal) = cleared.unwrap_or_else(broken) {
            return (refusal.into(), Writes::default());
        }
        let running = AssertUnwindSafe(tool.run_with_retries(args, context)).catch_unwind();
        let fault = match tokio::time::timeout(tool.timeout, running).await {
            Ok(Ok(Ok(output))) => return output.conclude(tool.untrusted, context).await,
            Ok(Ok(Err(error))) => {
                let untrusted_chars = if tool.untrusted { error.text.chars().count() } else { 0 };
                return (ToolOutcome { untrusted_chars, ..error.into() }, Writes::default());
            }
            Ok(Err(_)) => {
                tracing::error!(tool = name, "a tool panicked");
                format!("工具 {name} 发生内部错误。")
            }
            Err(_) => format!("工具 {name} 超过 {} 秒仍未完成。", tool.timeout.as_secs()),
        };
        let doubt = if tool.effect == Effect::Outside { notices::OUTCOME_UNKNOWN } else { "" };
        (ToolError::new(fault + doubt).into(), Writes::default())
    }
}

impl Output {
    /// The figures stand without their pictures, so a file that cannot be stored fails nothing.
    async fn conclude(
        self,
        usually_untrusted: bool,
        context: &ToolContext,
    ) -> (ToolOutcome, Writes) {
        let Self { mut text, data, writes, files, stored, aside, untrusted, remark } = self;
        let untrusted = untrusted.unwrap_or(usually_untrusted);
        let untrusted_chars = if untrusted { text.chars().count() } else { 0 };
        text.push_str(&remark);
        let sizes: Vec<_> = files.iter().map(|file| file.content.len()).collect();
        let saves = files.into_iter().map(|file| async move {
            files::save(&context.db, &context.speaker, &file.name, &file.title, file.content.into())
                .await
        });
        let mut attachments = try_join_all(saves).await.unwrap_or_else(|error| {
            tracing::error!(%error, "an attachment could not be stored");
            text = format!("{text}\n{}", notices::FILES_LOST);
            Vec::new()
        });
        let made: Vec<_> = attachments.iter().cloned().zip(sizes).collect();
        if !made.is_empty()
            && let Err(error) = space::add_generated(&context.db, &context.speaker, &made).await
        {
            tracing::error!(%error, "attachments could not be listed in their owner's space");
        }
        attachments.extend(stored);
        (ToolOutcome { ok: true, text, data, attachments, aside, untrusted_chars }, writes)
    }
}
