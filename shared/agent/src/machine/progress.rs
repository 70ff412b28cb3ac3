//! Noticing a model that goes round in circles.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use xclaw_core::id;
use xclaw_llm::ToolCall;

use crate::tool::ToolOutcome;

/// Looking twice is reasonable, as after a change or a passing failure. A third time is a loop.
const SAME_CALL_ROUNDS: u32 = 2;
const FRUITLESS_ROUNDS: u32 = 3;

#[derive(Default)]
pub(super) struct Progress {
    rounds_by_call: HashMap<String, u32>,
    acts: HashSet<String>,
    results: HashSet<String>,
    fruitless: u32,
}

impl Progress {
    /// For each of a round's calls, whether it has been made too often. Equal calls within one round
    /// count once: two identical fills are two trades.
    pub(super) fn note_calls(&mut self, calls: &[ToolCall]) -> Vec<bool> {
        let marks: Vec<_> = calls.iter().map(mark).collect();
        for mark in marks.iter().collect::<HashSet<_>>() {
            *self.rounds_by_call.entry(mark.clone()).or_default() += 1;
        }
        marks.iter().map(|mark| self.rounds_by_call.get(mark) > Some(&SAME_CALL_ROUNDS)).collect()
    }

    /// A new act in the world, such as an edit, makes the other calls worth making again.
    pub(super) fn note_acts(&mut self, acts: &[ToolCall]) {
        let marks: Vec<_> = acts.iter().map(mark).collect();
        if marks.iter().any(|mark| !self.acts.contains(mark)) {
            self.rounds_by_call.retain(|call, _| marks.contains(call));
        }
        self.acts.extend(marks);
    }

    pub(super) fn start_afresh(&mut self) {
        self.fruitless = 0;
    }

    /// Stands for a round's successful results in [`Self::note_round`].
    pub(super) fn marks<'a>(
        results: impl Iterator<Item = (&'a ToolCall, &'a ToolOutcome)>,
    ) -> Vec<String> {
        let successes = results.filter(|(_, outcome)| outcome.ok);
        successes.map(|(call, outcome)| id::digest(&[&mark(call), &outcome.text])).collect()
    }

    /// Whether several rounds in a row have now brought nothing new.
    pub(super) fn note_round(&mut self, marks: Vec<String>) -> bool {
        let known = self.results.len();
        self.results.extend(marks);
        self.fruitless = if self.results.len() > known { 0 } else { self.fruitless + 1 };
        self.fruitless >= FRUITLESS_ROUNDS
    }
}

fn mark(call: &ToolCall) -> String {
    let mut arguments = Value::Object(call.arguments.clone());
    arguments.sort_all_objects();
    id::digest(&[&call.name, &arguments.to_string()])
}
