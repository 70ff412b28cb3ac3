//! The ways a turn ends. Each is one transaction: the reply, the history, the context and the lease.

use xclaw_core::metrics::Metric;
use xclaw_core::repo::sessions::{self, Role};
use xclaw_core::text;
use xclaw_llm::{ErrorKind, Message, ModelError, Part};

use super::{Driver, Halt};
use crate::context::{Block, Context};
use crate::tool::{Effect, target};
use crate::turn::{Ending, Failure, Input, State};
use crate::{fence, figures, notices};

const MOST_NOTES: usize = 3;
const NOTE_CHARS: usize = 1500;

impl Driver<'_> {
    pub(super) async fn finish(&mut self, answer: String) -> Result<Ending, Halt> {
        let is_scheduled = matches!(self.record.request.input, Input::Scheduled { .. });
        if is_scheduled && answer.trim_matches(|c: char| !c.is_alphanumeric()) == Ending::SILENCE {
            self.recalled = <_>::default();
            return self.settle(Ending::completed(""), Vec::new()).await;
        }
        let note = self.unchecked_note(&answer);
        let unseen = self.machine.sight().map(|sight| sight.faults.join("\n")).unwrap_or_default();
        self.settle_remembered(Ending::completed(paragraphs([&answer, &unseen, &note]))).await
    }

    pub(super) async fn finish_stopped(&mut self) -> Result<Ending, Halt> {
        let (written, deeds) = (self.narrator.unfinished_text(), self.deeds(notices::ALREADY_DONE));
        let reply =
            paragraphs([&written, notices::STOPPED, &deeds, &self.unchecked_note(&written)]);
        self.settle_remembered(Ending::cancelled(reply)).await
    }

    pub(super) async fn finish_early(&mut self, why: &str) -> Result<Ending, Halt> {
        let found = self.machine.partial_answer(why);
        self.finish(paragraphs([&self.narrator.unfinished_text(), &found])).await
    }

    pub(super) async fn finish_failed(&mut self, error: &ModelError) -> Result<Ending, Halt> {
        let failure = Failure::Model(error.kind);
        match error.kind {
            // The turn's own content may be the cause, and would then fail every later turn too.
            ErrorKind::ContextOverflow
            | ErrorKind::Moderated
            | ErrorKind::Rejected
            | ErrorKind::StaleReasoning => self.give_up(failure, error.user_message()).await,
            _ => {
                let reply = paragraphs([error.user_message(), &self.deeds(notices::ALREADY_DONE)]);
                self.settle_remembered(Ending::failed(failure, reply)).await
            }
        }
    }

    /// Fails the turn, and leaves nothing of it in the context but what it changed.
    pub(super) async fn give_up(&mut self, failure: Failure, why: &str) -> Result<Ending, Halt> {
        let mut note = self.deeds(notices::DROPPED);
        if self.machine.has_heard_strangers()
            && let Some(deeds) = note.strip_prefix(notices::DROPPED)
        {
            note = format!("{}\n{}", notices::DROPPED, fence::around(deeds.trim_start()));
        }
        let remembered =
            if note.is_empty() { Vec::new() } else { vec![Message::User { text: note }] };
        let reply = paragraphs([why, &self.deeds(notices::ALREADY_DONE)]);
        self.recalled = <_>::default();
        self.settle(Ending::failed(failure, reply), remembered).await
    }

    pub(super) async fn finish_reset(&mut self, forgotten: Context) -> Result<Ending, Halt> {
        self.lease.head.context_after = self.lease.head.last_message;
        self.lease.head.notes.clear();
        self.lease.head.plan = <_>::default();
        let ending = self.settle(Ending::completed(notices::RESET), Vec::new()).await?;
        forgotten.discard(&self.engine.parts.db).await;
        Ok(ending)
    }

    pub(super) async fn finish_note(&mut self, note: &str) -> Result<Ending, Halt> {
        let notes = &mut self.lease.head.notes;
        notes.push(text::abridge(note, NOTE_CHARS).into_owned());
        notes.drain(..notes.len().saturating_sub(MOST_NOTES));
        let mut ending = Ending::completed(note);
        ending.attachments = self.record.request.attachments.clone();
        self.settle(ending, Vec::new()).await
    }

    /// The model sees the result as something that it was shown, and so may quote its figures.
    pub(super) async fn finish_command(&mut self, ending: Ending) -> Result<Ending, Halt> {
        let shown = self.machine.transcript(&self.binding()).into_iter();
        let shown = shown.chain([Message::User { text: notices::command_result(&ending.reply) }]);
        self.settle(ending, shown.collect()).await
    }

    async fn settle_remembered(&mut self, ending: Ending) -> Result<Ending, Halt> {
        let mut messages = self.machine.transcript(&self.binding());
        if !matches!(messages.last(), Some(Message::Assistant { .. })) {
            let mut said = ending.reply.as_str();
            // The results that it quotes are above, fenced. Here they would be the model's own words.
            if self.machine.has_heard_strangers() {
                for heading in [notices::FINDINGS, notices::ALREADY_DONE] {
                    said = said.split_once(heading).map_or(said, |(own, _)| own.trim_end());
                }
            }
            messages.push(Message::Assistant { parts: vec![Part::text(said)] });
        }
        self.settle(ending, messages).await
    }

    pub(super) async fn settle(
        &mut self,
        mut ending: Ending,
        remembered: Vec<Message>,
    ) -> Result<Ending, Halt> {
        for file in self.machine.successes().flat_map(|outcome| &outcome.attachments) {
            // Of a file that was written in several steps, only the last version is sent.
            ending.attachments.retain(|sent| sent.path.is_none() || sent.path != file.path);
            if !ending.attachments.contains(file) {
                ending.attachments.push(file.clone());
            }
        }
        let mut changes = std::mem::take(&mut self.unwritten);
        if !remembered.is_empty() && !self.record.request.input.is_upkeep() {
            let (_, recalled) = std::mem::take(&mut self.recalled);
            let block = Block::Exchange { binding: self.binding(), messages: remembered, recalled };
            block.append(&mut changes, &self.partition(), self.attempt.place);
        }
        let (request, head) = (&self.record.request, &mut self.lease.head);
        if let Input::Scheduled { heading, .. } = &request.input
            && !ending.reply.is_empty()
        {
            ending.reply = paragraphs([heading, &ending.reply]);
        }
        if !request.input.is_upkeep() && !ending.reply.is_empty() {
            head.last_message += 1;
            let message = sessions::Message {
                id: head.last_message,
                role: Role::Assistant,
                content: ending.reply.clone(),
                attachments: ending.attachments.clone(),
                unprompted: !matches!(request.input, Input::Message(_) | Input::Command { .. }),
                turn: request.id.to_string(),
                created_at: self.engine.parts.db.clock().now(),
            };
            head.updated_at = Some(message.created_at);
            if message.unprompted {
                head.last_unprompted = Some(message.id);
            }
            sessions::append(&mut changes, &request.owner, head.session, &message);
        }
        self.record.recollection = None;
        self.record.notes.clear();
        self.record.plan = <_>::default();
        self.record.guidance.clear();
        self.record.state = State::Ended(ending.clone());
        self.shelf.put_fenced_record(&mut changes, &self.record);
        self.lease.release(changes).await?;

        let elapsed_ms = self.began.elapsed().as_millis();
        tracing::info!(status = ?ending.status(), steps = self.machine.entries(), elapsed_ms, "turn ended");
        if self.record.request.input.question().is_some() {
            let taken = self.engine.parts.db.clock().now().duration_since(self.record.created_at);
            Metric::TurnLatency.record(taken.as_millis().try_into().unwrap_or(0));
        }
        self.narrator.conclude(&ending);
        Ok(ending)
    }

    /// The warning for prices in `reply` that neither a tool nor the user gave. Empty when there are none.
    fn unchecked_note(&self, reply: &str) -> String {
        let unchecked = figures::unchecked(reply, || {
            let mut evidence = self.context.evidence();
            evidence.add_text(self.record.request.input.question().unwrap_or_default());
            self.record.notes.iter().for_each(|note| evidence.add_text(note));
            evidence.add_text(&self.recalled.0);
            for outcome in self.machine.successes() {
                evidence.add_text(&outcome.text);
                evidence.add_data(&outcome.data);
            }
            evidence
        });
        if unchecked.is_empty() { String::new() } else { notices::unchecked(&unchecked) }
    }

    /// What this turn changed or may have changed, under `heading`. Empty when it only read.
    fn deeds(&self, heading: &str) -> String {
        let (registry, owner) = (&self.registry, &self.record.request.owner);
        let lines: String = self
            .machine
            .deeds()
            .filter(|(call, _)| {
                registry.prepare(&call.name, call.arguments.clone(), owner).effect()
                    != Effect::ReadOnly
            })
            .map(|(call, result)| (target(&call.name, &call.arguments), result))
            .map(|(name, result)| match result.ends_with(notices::OUTCOME_UNKNOWN) {
                true => format!("\n- {name}：{}", notices::PLEASE_CHECK),
                false => format!("\n- {name}：{}", text::abridge(result, 200)),
            })
            .collect();
        if lines.is_empty() { lines } else { format!("{heading}{lines}") }
    }
}

fn paragraphs<const N: usize>(texts: [&str; N]) -> String {
    texts
        .map(str::trim)
        .into_iter()
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}
