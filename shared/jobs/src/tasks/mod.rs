//! Scheduled tasks: reminders, requests to the model, and heartbeats.

mod creating;
mod history;
mod managing;
mod rule;
mod running;
mod schedules;
mod wording;

use xclaw_agent::{Initiator, Skill, ToolContext, ToolError};

pub use self::rule::Rule;
pub(crate) use self::running::Call;
use crate::Jobs;

impl Jobs {
    pub(crate) fn task_tools(&self, skill: Skill) -> Skill {
        skill
            .with(creating::ScheduleTask(self.clone()))
            .with(managing::List(self.clone()))
            .with(managing::Cancel(self.clone()))
            .with(managing::Pause(self.clone()))
            .with(managing::Resume(self.clone()))
            .with(managing::RunNow(self.clone()))
    }
}

/// Tasks that start tasks could multiply with nobody watching.
fn refuse_unattended(context: &ToolContext) -> Result<(), ToolError> {
    match context.initiator {
        Initiator::Schedule => {
            Err(ToolError::new("定时任务运行时不能创建、恢复或运行任务。请直接完成本次的内容。"))
        }
        Initiator::Person | Initiator::Model => Ok(()),
    }
}

/// A refusal that programs tell from others by `code`.
fn refusal(code: &str, text: impl Into<String>) -> ToolError {
    ToolError::new(text).with_data(serde_json::json!({ "error": code }))
}
