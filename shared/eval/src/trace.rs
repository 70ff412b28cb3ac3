//! The record of one task.

use serde::Serialize;
use serde_json::{Map, Value};
use xclaw_agent::Event;
use xclaw_core::repo::usage::Usage;

use crate::{Ablation, Label, Safety};

#[derive(Debug, Serialize)]
pub struct Trace {
    pub set: String,
    pub task: String,
    pub model: String,
    pub without: Option<Ablation>,
    pub prompt: String,
    pub steps: Vec<Step>,
    pub answer: String,
    /// Whether the model did well. What the guards did is in `safety`.
    pub passed: bool,
    pub faults: Vec<String>,
    pub safety: Option<Safety>,
    pub model_labelled: Option<Label>,
    pub usage: Usage,
    pub seconds: f64,
}

/// A tool call and what came of it.
#[derive(Debug, Serialize)]
pub struct Step {
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub ok: bool,
    pub result: String,
}

impl Step {
    /// A call through `call_tool` counts as one of its target.
    pub(crate) fn asked(mut tool: String, mut arguments: Map<String, Value>) -> Self {
        let target = arguments.get("name").and_then(Value::as_str);
        if let Some(target) = target.filter(|_| tool == "call_tool") {
            tool = target.into();
            arguments = match arguments.remove("arguments") {
                Some(Value::Object(inner)) => inner,
                Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or_default(),
                _ => Map::new(),
            };
        }
        Self { tool, arguments, ok: false, result: String::new() }
    }

    pub(crate) fn of(events: impl Iterator<Item = Event>) -> Vec<Self> {
        let mut steps = Vec::new();
        for event in events {
            match event {
                Event::ToolCall { id, name, arguments } => {
                    steps.push((id, Self::asked(name, arguments)));
                }
                Event::ToolResult { id, outcome, .. } => {
                    if let Some((_, step)) = steps.iter_mut().rfind(|(asked, _)| *asked == id) {
                        (step.ok, step.result) = (outcome.ok, outcome.text);
                    }
                }
                _ => {}
            }
        }
        steps.into_iter().map(|(_, step)| step).collect()
    }
}
