//! What a reply leads to, and what follows once its calls have returned.

use xclaw_llm::{Reply, Stop};

use super::{Call, Item, Machine, Progress};
use crate::notices;

impl Machine {
    pub(super) fn take_reply(&mut self, reply: Reply, binding: String) {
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
                    planned: false,
                    began: false,
                    reminder: None,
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

    pub(super) fn end_round(&mut self) {
        self.rounds += 1;
        let results =
            self.round().iter().filter_map(|call| Some((&call.call, &call.result.as_ref()?.1)));
        let marks = Progress::marks(results);
        let mut stalled = self.progress.note_round(marks);
        let acted = |call: &&Call| call.began && call.result.as_ref().is_some_and(|it| it.1.ok);
        let acts: Vec<_> = self.round().iter().filter(acted).map(|it| it.call.clone()).collect();
        self.progress.note_acts(&acts);
        self.blocked = stalled && self.plan.block(self.planning);
        if self.blocked && self.plan.has_work_left() {
            self.progress.start_afresh();
            stalled = false;
        }
        self.remind();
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

    /// The plan rides on the round's last result. A message of its own would start a new user turn,
    /// at which providers drop the reasoning so far.
    fn remind(&mut self) {
        let due = self.plan.is_open() || self.round().iter().any(|call| call.planned);
        let reminder = due.then(|| self.plan.for_model());
        if let Some(last) = self.round_mut().last_mut() {
            last.reminder = last.reminder.take().or(reminder);
        }
    }
}
