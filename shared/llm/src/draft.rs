//! A reply as the provider sent it, and how it becomes a [`Reply`].

use serde_json::{Map, Value};
use xclaw_core::limits::JSON_DEPTH;
use xclaw_core::repo::usage::Usage;

use crate::{BrokenCall, Part, Reasoning, Reply, Stop, ToolCall, think};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Draft {
    pub blocks: Vec<Block>,
    /// In the provider's own words.
    pub stop: Option<String>,
    pub usage: Usage,
    /// The first error that the stream reported.
    pub error: Option<Value>,
    /// Whether the format's last event has come.
    pub ended: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Block {
    Text { text: String, phase: Option<String> },
    Reasoning { text: String, echo: Echo },
    Call { id: String, name: String, arguments: String },
}

/// How the provider wants its reasoning back.
#[derive(Debug, PartialEq)]
pub(crate) enum Echo {
    Never,
    Plain,
    Signed(Value),
}

impl Block {
    pub(crate) fn text(text: String) -> Self {
        Self::Text { text, phase: None }
    }

    /// The part that deltas add to.
    pub(crate) fn body(&mut self) -> &mut String {
        match self {
            Self::Text { text, .. } | Self::Reasoning { text, .. } => text,
            Self::Call { arguments, .. } => arguments,
        }
    }
}

impl Draft {
    /// Changes when the model has written something, and not for a keep-alive.
    pub(crate) fn progress(&self) -> usize {
        let written = self.blocks.iter().map(|block| match block {
            Block::Text { text, .. } | Block::Reasoning { text, .. } => 1 + text.len(),
            Block::Call { arguments, .. } => 1 + arguments.len(),
        });
        written.sum::<usize>() + usize::from(self.stop.is_some())
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.ended || self.stop.is_some()
    }

    pub(crate) fn report(&mut self, error: Option<Value>) {
        let error = error.filter(|error| !error.is_null() && error != "");
        self.error = self.error.take().or(error);
    }

    pub(crate) fn set_stop(&mut self, stop: Option<String>) {
        self.stop = stop.filter(|stop| !stop.is_empty()).or(self.stop.take());
    }

    pub(crate) fn into_reply(self, origin: &str) -> Reply {
        let stop = match self.stop.as_deref().unwrap_or_default() {
            "length" | "max_tokens" | "max_output_tokens" | "incomplete" => Stop::Length,
            "model_context_window_exceeded" => Stop::Length,
            "refusal" | "content_filter" | "sensitive" => Stop::Refused,
            _ => Stop::Finished,
        };
        // Even arguments that parse may be cut off: no text at all reads as `{}`.
        let last_call = self.blocks.iter().rposition(|block| matches!(block, Block::Call { .. }));
        let cut_off = last_call.filter(|_| stop != Stop::Finished);

        let usage = Usage { calls: 1, ..self.usage };
        let mut reply = Reply { parts: Vec::new(), broken_calls: Vec::new(), stop, usage };
        let mut first_text = true;
        for (at, block) in self.blocks.into_iter().enumerate() {
            match block {
                Block::Text { mut text, phase } => {
                    if !text.is_empty() && std::mem::take(&mut first_text) {
                        let leaked;
                        (leaked, text) = think::split(&text);
                        reply.parts.extend(reasoning(leaked, Echo::Never, origin));
                    }
                    reply.parts.extend((!text.is_empty()).then_some(Part::Text { text, phase }));
                }
                Block::Reasoning { text, echo } => {
                    reply.parts.extend(reasoning(text, echo, origin))
                }
                Block::Call { id, name, arguments } => match parse_arguments(&arguments) {
                    Some(arguments) if cut_off != Some(at) && !name.is_empty() => {
                        let usable = !id.is_empty() && reply.calls().all(|call| call.id != id);
                        let id = if usable { id } else { invented_id() };
                        reply.parts.push(Part::Call(ToolCall { id, name, arguments }));
                    }
                    _ => reply.broken_calls.push(BrokenCall { name }),
                },
            }
        }
        reply
    }
}

fn reasoning(text: String, echo: Echo, origin: &str) -> Option<Part> {
    let (origin, signed) = match echo {
        Echo::Signed(signed) if depth(&signed) > JSON_DEPTH => return None,
        Echo::Never | Echo::Plain if text.is_empty() => return None,
        // Some servers refuse a field that they did not send themselves.
        Echo::Never => (format!("{origin} (not wanted back)"), None),
        Echo::Plain => (origin.into(), None),
        Echo::Signed(signed) => (origin.into(), Some(signed)),
    };
    Some(Part::Reasoning(Reasoning { text, origin, signed }))
}

pub(crate) fn parse_arguments(text: &str) -> Option<Map<String, Value>> {
    match text.trim() {
        "" | "null" => Some(Map::new()),
        text => serde_json::from_str::<Map<_, _>>(text)
            .ok()
            .filter(|arguments| arguments.values().all(|value| depth(value) < JSON_DEPTH)),
    }
}

/// serde_json reads 128 levels and writes any number, so a value that only just parsed here could
/// not be read back from inside a journal entry.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn invented_id() -> String {
    format!("call_{:016x}", fastrand::u64(..))
}
