//! Asking the model, and making room in its context.

use xclaw_core::db::Changes;
use xclaw_core::repo::usage::Usage;
use xclaw_core::text;
use xclaw_llm::{Delta, ErrorKind, Message, ModelError, OnDelta, Part, Request, Stop};

use super::{Break, Driver};
use crate::context::{Context, Fold, Size, history, summary};
use crate::machine::{Entry, Next};
use crate::turn::{Ending, Failure};
use crate::{cost, notices, turn};

impl Driver<'_> {
    pub(super) async fn ask(&mut self) -> Result<(), Break> {
        // The owner's other turns, and everyone's, draw on the same daily budgets meanwhile.
        if self.machine.entries() > 0
            && self.engine.allowance(&self.record.request.owner).await?.tokens == 0
        {
            return Err(Break::Bound(notices::OUT_OF_TOKENS));
        }
        let binding = self.binding();
        let transcript = self.machine.transcript(&binding);
        let own_tokens = history::estimate_tokens(&transcript);
        if let Some((fold, urgent)) = self.overgrowth(own_tokens) {
            return self.compact(fold, urgent).await;
        }
        let mut messages = self.context.messages(&binding);
        messages.extend(transcript);
        let messages = self.illustrate(messages).await?;

        let (parts, narrator) = (&self.engine.parts, self.narrator);
        let group = turn::group(&self.record.request.owner, &self.record.request.conversation);
        let registry = self.registry.clone();
        let request = Request {
            system: registry.system_prompt(),
            tools: registry.listed(),
            messages: &messages,
            cache_key: Some(&group),
        };
        let pass_on = |delta: Delta<'_>| narrator.delta(delta);
        let on_delta = narrator.is_heard().then_some(&pass_on as OnDelta);
        let outcome = self.attend(parts.model.complete(request, on_delta)).await;
        let written = narrator.unfinished_text();
        let broken = match outcome {
            Ok(Ok(mut reply)) => {
                reply.usage = cost::of(&request, &reply);
                return self.take_reply(Entry::Replied { reply, binding }).await;
            }
            Ok(Err(error)) => {
                tracing::warn!(%error, "the model failed");
                if written.is_empty() && error.kind != ErrorKind::Timeout {
                    return self.recover(error, own_tokens).await;
                }
                Break::Model(error)
            }
            Err(broken) => broken,
        };
        // Providers bill a call that was cut short, and report nothing of it.
        let mut changes = Changes::default();
        self.charge(cost::estimate(&request, vec![Part::text(written)]), &mut changes);
        self.unwritten = changes;
        Err(broken)
    }

    /// Changes the request so that the model may take it, where there is a way.
    async fn recover(&mut self, error: ModelError, own_tokens: u64) -> Result<(), Break> {
        // Giving up every earlier turn cannot help one that dwarfs them.
        let worth_folding = self.context.size().tokens * 10 >= own_tokens;
        let remedy = match (error.kind, self.context.fold(Size::default())) {
            (ErrorKind::ContextOverflow, Some(all)) if worth_folding => {
                return self.compact(all, true).await;
            }
            (ErrorKind::ContextOverflow, _) if self.machine.can_clip() => Entry::Clipped,
            (ErrorKind::StaleReasoning, _) if self.machine.can_unsign() => Entry::Unsigned,
            // Every provider words it differently, so asking without the images is the test.
            (ErrorKind::Rejected | ErrorKind::ContextOverflow, _) if self.shows_images() => {
                Entry::Blinded
            }
            _ => return Err(Break::Model(error)),
        };
        Ok(self.journal(remedy, Changes::default()).await?)
    }

    async fn take_reply(&mut self, entry: Entry) -> Result<(), Break> {
        let mut changes = Changes::default();
        let entry = self.put_step(entry, &mut changes);
        self.apply(entry);
        if matches!(self.machine.next(), Next::Finish(_)) {
            self.unwritten = changes;
            return Ok(());
        }
        Ok(self.lease.commit(changes).await?)
    }

    /// The turns to summarise, if the context is past a limit, and whether it is far past.
    fn overgrowth(&self, current: u64) -> Option<(Fold, bool)> {
        let settings = &self.engine.parts.settings;
        let earlier = self.context.size();
        // No compaction brings a turn that is past the limit by itself back within it.
        let current = if current > settings.max_context_tokens { 0 } else { current };
        // This turn counts as one message, so that its own steps do not set compaction off halfway.
        let past = |factor: u8| {
            earlier.messages + 1 >= settings.max_session_messages * usize::from(factor)
                || earlier.tokens + current > settings.max_context_tokens * u64::from(factor)
        };
        if !past(1) || self.compaction_failed {
            return None;
        }
        let tokens = (settings.max_context_tokens / 2).saturating_sub(current);
        Some((self.context.fold(Size { messages: settings.compact_keep_recent, tokens })?, past(2)))
    }

    /// Compacts because a person asked. If the model fails, the context stays as it is.
    pub(super) async fn compact_all(&mut self) -> Result<Ending, Break> {
        let before = self.context.size().tokens;
        let Some(all) = self.context.fold(Size::default()) else {
            return Ok(Ending::completed(notices::NOTHING_TO_COMPACT));
        };
        self.compact(all, false).await?;
        Ok(match self.compaction_failed {
            true => Ending::failed(Failure::Unsummarised, notices::NOT_COMPACTED),
            false => Ending::completed(notices::compacted(before, self.context.size().tokens)),
        })
    }

    /// Replaces `fold` with the model's summary. If the model fails, that can wait for a later
    /// turn unless it is `urgent`, when excerpts have to do.
    async fn compact(&mut self, fold: Fold, urgent: bool) -> Result<(), Break> {
        let parts = &self.engine.parts;
        let room = usize::try_from(parts.settings.max_context_tokens / 2).unwrap_or(usize::MAX);
        let messages = [Message::User { text: summary::script(&fold, room) }];
        let request =
            Request { system: summary::PROMPT, tools: &[], messages: &messages, cache_key: None };
        let (written, usage) = match self.attend(parts.model.complete(request, None)).await? {
            Ok(reply) if reply.stop == Stop::Refused => (String::new(), cost::of(&request, &reply)),
            Ok(reply) => (reply.text(), cost::of(&request, &reply)),
            Err(error) => {
                tracing::warn!(%error, "the model could not summarise the context");
                (String::new(), Usage::default())
            }
        };
        let most = summary::MOST_CHARS.min(room / 2);
        let text = match written.trim() {
            "" if urgent => summary::script(&fold, most),
            "" => {
                self.compaction_failed = true;
                return Ok(self.journal(Entry::Compacted { usage }, Changes::default()).await?);
            }
            written => text::abridge(written, most).into_owned(),
        };

        let mut changes = Changes::default();
        let (after, outdated) = fold.replace_with(text, &mut changes);
        self.lease.head.context_after = after;
        self.journal(Entry::Compacted { usage }, changes).await?;
        let partition = self.partition();
        let (context, ()) =
            tokio::join!(Context::load(&parts.db, &partition, after), outdated.discard(&parts.db));
        self.set_context(context?);
        Ok(())
    }
}
