//! The loop's decisions, with no I/O. Feeding a machine the same entries always gives the same
//! state, which is all that resuming a turn takes.

mod progress;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use xclaw_core::limits::TOOL_RESULT_CHARS;
use xclaw_core::repo::usage::Usage;
use xclaw_core::text;
use xclaw_llm::{Message, Part, Reply, Stop, ToolCall, ToolResult};

use self::progress::Progress;
use crate::context::history;
use crate::tool::ToolOutcome;
use crate::{fence, notices};

/// What each result shrinks to when this turn alone overflows the model's context.
const CLIPPED_CHARS: usize = 2000;

/// Something that happened in a turn. The journal is a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Entry {
    /// `binding` names everything that the reply's signed reasoning depends on.
    Replied {
        reply: Reply,
        binding: String,
    },
    /// A tool with outside effects is about to run. `call` is its place in the last reply.
    Began {
        call: usize,
    },
    Returned {
        call: usize,
        outcome: ToolOutcome,
    },
    /// Earlier turns were summarised, at this cost.
    Compacted {
        usage: Usage,
    },
    /// This turn's tool results were shortened after an overflow.
    Clipped,
    /// The provider refused earlier signed reasoning, so it was dropped.
    Unsigned,
    /// The answer was not what an errand needs, and the model is told why.
    Corrected {
        note: String,
    },
    /// The errands of this turn's tools have spent these.
    Delegated {
        tokens: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Model replies that may call tools.
    pub rounds: u32,
    pub tokens: u64,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Next {
    Ask,
    /// The calls that have no result yet, in the model's order.
    Run(Vec<Pending>),
    Finish(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pending {
    pub index: usize,
    pub call: ToolCall,
    /// When set, the call must not run, and this is its result.
    pub veto: Option<&'static str>,
}

enum Item {
    Note(String),
    Reply { parts: Vec<Part>, binding: String, calls: Vec<Call> },
}

struct Call {
    call: ToolCall,
    veto: Option<&'static str>,
    /// With the number of its journal entry.
    result: Option<(usize, ToolOutcome)>,
}

pub(crate) struct Machine {
    limits: Limits,
    /// Names this turn's journal in references to long results. An errand's cannot be read on.
    journal: Option<String>,
    items: Vec<Item>,
    entries: usize,
    rounds: u32,
    spent: u64,
    last_cost: u64,
    blanks: u32,
    progress: Progress,
    /// The note about broken calls that follows the current round's results.
    complaint: Option<String>,
    /// Why the next reply is the last.
    closing: Option<&'static str>,
    answer: Option<String>,
    /// The answer is the model's own, and no notice.
    answered: bool,
    corrected: bool,
    clipped: bool,
    unsigned: bool,
}

impl Machine {
    pub(crate) fn new(question: String, journal: Option<String>, limits: Limits) -> Self {
        Self {
            limits,
            journal,
            items: vec![Item::Note(question)],
            entries: 0,
            rounds: 0,
            spent: 0,
            last_cost: 0,
            blanks: 0,
            progress: Progress::default(),
            complaint: None,
            closing: None,
            answer: None,
            answered: false,
            corrected: false,
            clipped: false,
            unsigned: false,
        }
    }

    /// Rewords the message that the turn starts with. No decision depends on it.
    pub(crate) fn restate(&mut self, question: String) {
        if let Some(first) = self.items.first_mut() {
            *first = Item::Note(question);
        }
    }

    pub(crate) fn next(&self) -> Next {
        if let Some(answer) = &self.answer {
            return Next::Finish(answer.clone());
        }
        let waiting = self.round().iter().enumerate().filter(|(_, call)| call.result.is_none());
        let pending: Vec<_> = waiting
            .map(|(index, call)| Pending { index, call: call.call.clone(), veto: call.veto })
            .collect();
        if !pending.is_empty() {
            Next::Run(pending)
        } else if self.spent >= self.limits.tokens {
            Next::Finish(self.partial_answer(notices::OUT_OF_TOKENS))
        } else {
            Next::Ask
        }
    }

    pub(crate) fn apply(&mut self, entry: Entry) {
        let number = self.entries;
        self.entries += 1;
        match entry {
            Entry::Replied { reply, binding } => self.take_reply(reply, binding),
            Entry::Began { call } => {
                if let Some(call) = self.round_mut().get_mut(call) {
                    call.veto = Some(notices::OUTCOME_UNKNOWN);
                }
            }
            Entry::Returned { call, outcome } => {
                if let Some(call) = self.round_mut().get_mut(call) {
                    call.result = Some((number, outcome));
                }
                if self.round().iter().all(|call| call.result.is_some()) {
                    self.end_round();
                }
            }
            Entry::Compacted { usage } => self.spent = self.spent.saturating_add(usage.tokens()),
            Entry::Clipped => self.clipped = true,
            Entry::Unsigned => self.unsigned = true,
            Entry::Corrected { note } => {
                (self.answer, self.answered, self.corrected) = (None, false, true);
                self.items.push(Item::Note(note));
            }
            Entry::Delegated { tokens } => self.spent = self.spent.saturating_add(tokens),
        }
    }

    /// How many rounds of tool calls are over.
    pub(crate) fn rounds(&self) -> u32 {
        self.rounds
    }

    pub(crate) fn has_answered(&self) -> bool {
        self.answered
    }

    pub(crate) fn was_corrected(&self) -> bool {
        self.corrected
    }

    /// What can be spent elsewhere and still leave enough for the answer.
    pub(crate) fn spare_tokens(&self) -> u64 {
        self.limits
            .tokens
            .saturating_sub(self.spent.saturating_add(self.last_cost.saturating_mul(2)))
    }

    /// How many entries have been applied.
    pub(crate) fn entries(&self) -> usize {
        self.entries
    }

    /// Changes whenever this turn's earlier messages are rewritten.
    pub(crate) fn edits(&self) -> String {
        format!("{}{}", u8::from(self.clipped), u8::from(self.unsigned))
    }

    /// Whether [`Entry::Clipped`] would make the transcript smaller.
    pub(crate) fn can_clip(&self) -> bool {
        !self.clipped
            && self.results().any(|(_, outcome)| outcome.text.chars().count() > CLIPPED_CHARS)
    }

    pub(crate) fn can_unsign(&self) -> bool {
        !self.unsigned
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

    fn take_reply(&mut self, reply: Reply, binding: String) {
        self.last_cost = reply.usage.tokens();
        self.spent = self.spent.saturating_add(self.last_cost);
        let said = reply.text().trim().to_owned();
        let calls: Vec<_> = reply.calls().cloned().collect();
        let broken: Vec<_> = reply.broken_calls.iter().map(|call| call.name.as_str()).collect();
        let wants_tools = !calls.is_empty() || !broken.is_empty();
        self.complaint = (!broken.is_empty()).then(|| notices::broken_calls(&broken.join("、")));

        if reply.stop == Stop::Refused && (said.is_empty() || wants_tools) {
            self.answer = Some(notices::DECLINED.into());
        } else if !wants_tools && !said.is_empty() {
            self.answered = true;
            let cut = reply.stop == Stop::Length;
            self.answer =
                Some(if cut { format!("{said}\n\n{}", notices::CUT_SHORT) } else { said });
            self.items.push(Item::Reply { parts: reply.parts, binding, calls: Vec::new() });
        } else if let Some(why) = self.closing {
            self.answer = Some(self.partial_answer(why));
        } else if !wants_tools {
            self.blanks += 1;
            if self.blanks > 1 {
                self.answer = Some(self.partial_answer(notices::NO_ANSWER));
            } else {
                self.items.push(Item::Note(notices::BLANK.into()));
            }
        } else {
            let repeated = self.progress.note_calls(&calls);
            let calls: Vec<_> = std::iter::zip(calls, repeated)
                .map(|(call, repeated)| Call {
                    call,
                    veto: repeated.then_some(notices::REPEATED),
                    result: None,
                })
                .collect();
            let nothing_to_run = calls.is_empty();
            if !nothing_to_run || !said.is_empty() {
                self.items.push(Item::Reply { parts: reply.parts, binding, calls });
            }
            if nothing_to_run {
                self.end_round();
            }
        }
    }

    fn end_round(&mut self) {
        self.rounds += 1;
        let results =
            self.round().iter().filter_map(|call| Some((&call.call, &call.result.as_ref()?.1)));
        let marks = Progress::marks(results);
        let stalled = self.progress.note_round(marks);
        self.items.extend(self.complaint.take().map(Item::Note));
        // Each call costs at least what the one before it did, and one must be left for the answer.
        let nearly_spent =
            self.spent.saturating_add(self.last_cost.saturating_mul(2)) > self.limits.tokens;
        self.closing = if self.rounds >= self.limits.rounds {
            Some(notices::OUT_OF_STEPS)
        } else if nearly_spent {
            Some(notices::OUT_OF_TOKENS)
        } else {
            stalled.then_some(notices::NO_PROGRESS)
        };
        if self.closing.is_some() {
            self.items.push(Item::Note(notices::WRAP_UP.into()));
        }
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
        ToolResult { call_id: call.call.id.clone(), text, is_error }
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.items.iter().flat_map(|item| match item {
            Item::Reply { calls, .. } => calls.as_slice(),
            Item::Note(_) => &[],
        })
    }

    fn results(&self) -> impl Iterator<Item = &(usize, ToolOutcome)> {
        self.calls().filter_map(|call| call.result.as_ref())
    }

    fn round(&self) -> &[Call] {
        match self.items.last() {
            Some(Item::Reply { calls, .. }) => calls,
            Some(Item::Note(_)) | None => &[],
        }
    }

    fn round_mut(&mut self) -> &mut [Call] {
        match self.items.last_mut() {
            Some(Item::Reply { calls, .. }) => calls,
            Some(Item::Note(_)) | None => &mut [],
        }
    }
}
