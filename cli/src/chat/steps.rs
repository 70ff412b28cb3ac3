//! A turn as it runs: the answer goes to standard output, and the steps towards it to standard error.

use std::io;

use serde_json::Value;
use xclaw_agent::{Event, StepState};
use xclaw_core::text;

use crate::output;

const STEP_CHARS: usize = 160;

pub(super) struct Steps {
    with_text: bool,
    line_open: bool,
}

impl Steps {
    pub(super) fn new(with_text: bool) -> Self {
        Self { with_text, line_open: false }
    }

    pub(super) fn show(&mut self, event: &Event) -> io::Result<()> {
        let step = match event {
            Event::Text { text } if self.with_text && !text.is_empty() => {
                self.line_open = !text.ends_with('\n');
                return output::text(text);
            }
            Event::Plan(plan) => format!("  {}", plan.to_string().replace('\n', "\n  ")),
            Event::ToolCall { name, arguments, .. } => {
                brief(&format!("· {name} {}", Value::Object(arguments.clone())))
            }
            Event::ToolResult { name, outcome, .. } if outcome.ok => {
                format!("  {name} done, {} line(s)", outcome.text.lines().count())
            }
            Event::ToolResult { name, outcome, .. } => {
                brief(&format!("· {name} failed: {}", outcome.text))
            }
            Event::Progress { step, state } => match state {
                StepState::Started => brief(&format!("  {step} started")),
                StepState::Finished => brief(&format!("  {step} done")),
                StepState::Failed => brief(&format!("  {step} failed")),
            },
            _ => return Ok(()),
        };
        self.end_line()?;
        eprintln!("{}", output::inert(&step));
        Ok(())
    }

    pub(super) fn end_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.line_open) { output::line("") } else { Ok(()) }
    }
}

fn brief(step: &str) -> String {
    text::abridge(step.lines().next().unwrap_or_default(), STEP_CHARS).into_owned()
}
