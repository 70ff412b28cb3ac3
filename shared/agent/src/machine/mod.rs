//! The loop's decisions, with no I/O. Feeding a machine the same entries always gives the same
//! state, which is all that resuming a turn takes.

mod entry;
mod progress;
mod rounds;
mod sight;
#[cfg(test)]
mod tests;
mod transcript;

use xclaw_llm::{Part, ToolCall};

pub(crate) use self::entry::Entry;
use self::progress::Progress;
pub(crate) use self::sight::Sight;
use crate::notices;
use crate::plan::Plan;
use crate::tool::ToolOutcome;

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
    /// It changed the plan.
    planned: bool,
    /// It was announced as having effects outside.
    began: bool,
    /// The plan as it stood after the round that this call ends.
    reminder: Option<String>,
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
    plan: Plan,
    /// This turn has worked on the plan.
    planning: bool,
    /// A step was blocked, and the journal does not say so yet.
    blocked: bool,
    /// The note about broken calls that follows the current round's results.
    complaint: Option<String>,
    /// Why the next reply is the last.
    closing: Option<&'static str>,
    answer: Option<String>,
    /// The answer is the model's own, and no notice.
    answered: bool,
    corrected: bool,
    sight: Option<Sight>,
    blind: bool,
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
            plan: Plan::default(),
            planning: false,
            blocked: false,
            complaint: None,
            closing: None,
            answer: None,
            answered: false,
            corrected: false,
            sight: None,
            blind: false,
            clipped: false,
            unsigned: false,
        }
    }

    /// The plan that the turn starts with.
    pub(crate) fn with_plan(self, plan: Plan) -> Self {
        Self { plan, ..self }
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The plan, when a step of it has just been blocked and that is still to be recorded.
    pub(crate) fn newly_blocked(&self) -> Option<&Plan> {
        self.blocked.then_some(&self.plan)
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
                    (call.veto, call.began) = (Some(notices::OUTCOME_UNKNOWN), true);
                }
            }
            Entry::Returned { call, outcome, plan } => {
                if let Some(call) = self.round_mut().get_mut(call) {
                    call.result = Some((number, outcome));
                    call.planned = plan.is_some();
                }
                if let Some(plan) = plan {
                    (self.plan, self.planning) = (plan, true);
                }
                if self.round().iter().all(|call| call.result.is_some()) {
                    self.end_round();
                }
            }
            Entry::Blocked { .. } => self.blocked = false,
            Entry::Compacted { usage } => self.spent = self.spent.saturating_add(usage.tokens()),
            Entry::Looked { sight } => {
                self.spent = self.spent.saturating_add(sight.usage.tokens());
                self.sight = Some(sight);
            }
            Entry::Blinded => {
                self.blind = true;
                self.sight.iter_mut().for_each(Sight::go_blind);
            }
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
        let blind = if self.blind { "b" } else { "" };
        format!("{}{}{blind}", u8::from(self.clipped), u8::from(self.unsigned))
    }

    pub(crate) fn sight(&self) -> Option<&Sight> {
        self.sight.as_ref()
    }

    pub(crate) fn is_blind(&self) -> bool {
        self.blind
    }

    pub(crate) fn can_unsign(&self) -> bool {
        !self.unsigned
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
