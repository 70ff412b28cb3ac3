//! What a turn has to show: to the model, and to people when it ends early.

use xclaw_core::limits::TOOL_RESULT_CHARS;
use xclaw_core::text;
use xclaw_llm::{Message, ToolCall, ToolResult};

use super::{Call, Item, Machine, Sight};
use crate::context::history;
use crate::tool::ToolOutcome;
use crate::{fence, notices};

/// What each result shrinks to when this turn alone overflows the model's context.
const CLIPPED_CHARS: usize = 2000;

impl Machine {
    /// Whether [`Entry::Clipped`] would make the transcript smaller.
    pub(crate) fn can_clip(&self) -> bool {
        !self.clipped
            && self.results().any(|(_, outcome)| outcome.text.chars().count() > CLIPPED_CHARS)
    }

    /// This turn's messages. Every call has a result, also where the turn was cut short.
    pub(crate) fn transcript(&self, binding: &str) -> Vec<Message> {
        let mut messages = Vec::new();
        for item in &self.items {
            match item {
                Item::Note(text) => messages.push(Message::User { text: text.clone() }),
                Item::Reply { parts, binding: bound_to, calls } => {
                    messages.push(Message::Assistant { parts: parts.clone() });
                    if bound_to != binding {
                        history::unsign(&mut messages);
                    }
                    if !calls.is_empty() {
                        let results = calls.iter().map(|call| self.result_of(call)).collect();
                        messages.push(Message::Results { results });
                    }
                }
            }
        }
        messages.splice(1..1, self.sight.iter().flat_map(Sight::messages));
        messages
    }

    /// `why` the turn ends early, followed by the last results that it got.
    pub(crate) fn partial_answer(&self, why: &str) -> String {
        let mut findings: Vec<_> = Vec::new();
        for outcome in self.successes() {
            let finding = text::abridge(&outcome.text, 1500);
            findings.retain(|earlier| *earlier != finding);
            findings.push(finding);
        }
        match findings.rchunks(5).next() {
            Some(latest) => format!("{why}{}\n\n{}", notices::FINDINGS, latest.join("\n\n")),
            None => why.to_owned(),
        }
    }

    pub(crate) fn successes(&self) -> impl Iterator<Item = &ToolOutcome> {
        self.results().map(|(_, outcome)| outcome).filter(|outcome| outcome.ok)
    }

    pub(crate) fn has_heard_strangers(&self) -> bool {
        self.results().any(|(_, outcome)| outcome.untrusted_chars > 0)
    }

    /// The calls that succeeded or may have, each with what is known of it.
    pub(crate) fn deeds(&self) -> impl Iterator<Item = (&ToolCall, &str)> {
        self.calls().filter_map(|call| match &call.result {
            Some((_, outcome))
                if outcome.ok || outcome.text.ends_with(notices::OUTCOME_UNKNOWN) =>
            {
                Some((&call.call, outcome.text.as_str()))
            }
            None if call.veto == Some(notices::OUTCOME_UNKNOWN) => {
                Some((&call.call, notices::OUTCOME_UNKNOWN))
            }
            _ => None,
        })
    }

    fn result_of(&self, call: &Call) -> ToolResult {
        let (text, is_error) = match &call.result {
            Some((number, outcome)) => {
                let chars = if self.clipped { CLIPPED_CHARS } else { TOOL_RESULT_CHARS };
                let reference = self.journal.as_ref().map(|journal| format!("{journal}:{number}"));
                let (shown, note) = notices::page(&outcome.text, 0, chars, reference.as_deref());
                let mut text = fence::around_start(shown, outcome.untrusted_chars) + &note;
                if !outcome.attachments.is_empty() {
                    text = format!("{text}\n{}", notices::FILES_SENT);
                }
                (text, !outcome.ok)
            }
            None => (call.veto.unwrap_or(notices::NOT_RUN).to_owned(), true),
        };
        let text = match &call.reminder {
            Some(plan) => format!("{text}\n\n{plan}"),
            None => text,
        };
        ToolResult { call_id: call.call.id.clone(), text, is_error }
    }

    /// A change of plan is neither a finding nor a deed, and is left out.
    fn calls(&self) -> impl Iterator<Item = &Call> {
        let all = self.items.iter().flat_map(|item| match item {
            Item::Reply { calls, .. } => calls.as_slice(),
            Item::Note(_) => &[],
        });
        all.filter(|call| !call.planned)
    }

    fn results(&self) -> impl Iterator<Item = &(usize, ToolOutcome)> {
        self.calls().filter_map(|call| call.result.as_ref())
    }
}
