//! What a watcher sees of a turn while it runs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::{Map, Value};
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use xclaw_core::repo::files::Attachment;
use xclaw_llm::{Delta, Part, ToolCall};

use crate::machine::Entry;
use crate::plan::Plan;
use crate::tool::ToolOutcome;
use crate::turn::{Ending, Status};

/// The `text` events of a turn, joined, end with its reply, unless it failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
    },
    ToolCall {
        id: String,
        name: String,
        arguments: Map<String, Value>,
    },
    ToolResult {
        id: String,
        name: String,
        #[serde(flatten)]
        outcome: ToolOutcome,
    },
    Attachment(Attachment),
    /// The whole plan, after a change.
    Plan(Plan),
    /// How a long tool is getting on. It is told live, and not stored.
    Progress {
        /// Names the part of the work, such as an analyst.
        step: String,
        state: StepState,
    },
    /// A command's result for programs. The reply says it in words.
    Result {
        data: Value,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Started,
    Finished,
    Failed,
}

impl Event {
    /// The same as its `type` field.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Text { .. } => "text",
            Self::Reasoning { .. } => "reasoning",
            Self::ToolCall { .. } => "tool_call",
            Self::ToolResult { .. } => "tool_result",
            Self::Attachment(_) => "attachment",
            Self::Plan(_) => "plan",
            Self::Progress { .. } => "progress",
            Self::Result { .. } => "result",
        }
    }
}

/// Tells a turn once, whether its steps come live from the model or from the journal.
#[derive(Default)]
pub(crate) struct Narrator {
    listener: Option<UnboundedSender<Event>>,
    stored: Option<Arc<Notify>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    steps_told: usize,
    /// Whether the model reply under way is being passed on as it is written.
    live: bool,
    /// The text told since the last tool call.
    paragraph: String,
    any_text: bool,
    calls: Vec<ToolCall>,
}

impl Narrator {
    pub(crate) fn new(listener: Option<UnboundedSender<Event>>) -> Self {
        Self { listener, ..Self::default() }
    }

    pub(crate) fn announcing(self, stored: Option<Arc<Notify>>) -> Self {
        Self { stored, ..self }
    }

    pub(crate) fn turn_is_stored(&self) {
        if let Some(stored) = &self.stored {
            stored.notify_one();
        }
    }

    pub(crate) fn is_heard(&self) -> bool {
        self.listener.is_some()
    }

    pub(crate) fn listener(&self) -> Option<UnboundedSender<Event>> {
        self.listener.clone()
    }

    pub(crate) fn delta(&self, delta: Delta<'_>) {
        let mut state = self.state();
        state.live = true;
        match delta {
            Delta::Text(text) => self.say(&mut state, text),
            Delta::Reasoning(text) => self.send(Event::Reasoning { text: text.into() }),
        }
    }

    /// The text of a model reply that was interrupted while being passed on.
    pub(crate) fn unfinished_text(&self) -> String {
        let state = self.state();
        if state.live { state.paragraph.clone() } else { String::new() }
    }

    /// Tells the journal's step `number`, unless it has been told.
    pub(crate) fn step(&self, number: usize, entry: &Entry) {
        let mut state = self.state();
        if !self.is_heard() || number < state.steps_told {
            return;
        }
        state.steps_told = number + 1;
        match entry {
            Entry::Replied { reply, .. } => {
                let live = std::mem::take(&mut state.live);
                for part in &reply.parts {
                    match part {
                        Part::Text { text, .. } if !live => self.say(&mut state, text),
                        Part::Reasoning(thought) if !live && !thought.text.is_empty() => {
                            self.send(Event::Reasoning { text: thought.text.clone() });
                        }
                        Part::Call(call) => {
                            let ToolCall { id, name, arguments } = call.clone();
                            self.send(Event::ToolCall { id, name, arguments });
                        }
                        Part::Text { .. } | Part::Reasoning(_) => {}
                    }
                }
                state.calls = reply.calls().cloned().collect();
                if !state.calls.is_empty() || !reply.broken_calls.is_empty() {
                    state.paragraph.clear();
                }
            }
            Entry::Blocked { plan } => self.send(Event::Plan(plan.clone())),
            Entry::Returned { call, outcome, plan } => {
                if let Some(ToolCall { id, name, .. }) = state.calls.get(*call).cloned() {
                    self.send(Event::ToolResult { id, name, outcome: outcome.clone() });
                }
                if let Some(plan) = plan {
                    self.send(Event::Plan(plan.clone()));
                }
                if let Some(words) = &outcome.aside {
                    self.say(&mut state, words);
                    state.paragraph.clear();
                }
                outcome
                    .attachments
                    .iter()
                    .for_each(|file| self.send(Event::Attachment(file.clone())));
            }
            Entry::Began { .. }
            | Entry::Compacted { .. }
            | Entry::Looked { .. }
            | Entry::Blinded
            | Entry::Clipped
            | Entry::Unsigned
            | Entry::Corrected { .. }
            | Entry::Delegated { .. } => {}
        }
    }

    /// Tells whatever part of the reply has not been told.
    pub(crate) fn conclude(&self, ending: &Ending) {
        if let Some(data) = &ending.data {
            self.send(Event::Result { data: Value::clone(data) });
        }
        let mut state = self.state();
        let told = state.paragraph.trim().to_owned();
        if ending.status() == Status::Failed || told.ends_with(&ending.reply) {
            return;
        }
        let rest = ending.reply.strip_prefix(&told).unwrap_or_else(|| {
            state.paragraph.clear();
            &ending.reply
        });
        self.say(&mut state, rest);
    }

    fn say(&self, state: &mut State, text: &str) {
        let starts = state.paragraph.is_empty();
        let text = if starts { text.trim_start() } else { text };
        if text.is_empty() {
            return;
        }
        let gap = if starts && state.any_text { "\n\n" } else { "" };
        state.any_text = true;
        state.paragraph.push_str(text);
        self.send(Event::Text { text: format!("{gap}{text}") });
    }

    fn send(&self, event: Event) {
        // A listener that has left does not stop the turn.
        if let Some(listener) = &self.listener {
            let _ = listener.send(event);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
