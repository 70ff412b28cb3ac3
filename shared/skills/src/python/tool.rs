//! One of a Python skill's tools.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xclaw_agent::{Description, Output, Risk, Runner, Skill, ToolContext, ToolError};
use xclaw_core::{OwnerId, Redactor};

use super::child::Fault;
use super::{Launch, Program, interpreter};
use crate::place::{Place, off_thread};
use crate::scratch;
use crate::settings::Host;

/// Beside the child's time: for fetching the file, and what the child wrote.
const MARGIN: Duration = Duration::from_secs(15);

struct PythonTool {
    name: String,
    program: Arc<Program>,
    place: Place,
    host: Arc<Host>,
}

#[derive(Deserialize)]
struct Answer {
    content: String,
    is_error: bool,
}

impl Program {
    pub(crate) fn equip(&self, skill: Skill, place: &Place, host: &Arc<Host>) -> Skill {
        let program = Arc::new(self.clone());
        self.tools.iter().fold(skill, |skill, definition| {
            let name = definition.tool.name.clone();
            let mut description =
                Description::new(definition.tool.clone(), host.python_time + MARGIN);
            description.alias = Some(format!("{}_{name}", skill.name().replace('-', "_")));
            if definition.is_high_risk {
                description.risk = Risk::High;
            }
            let (program, place, host) = (program.clone(), place.clone(), host.clone());
            skill.with_described(description, PythonTool { name, program, place, host })
        })
    }
}

#[async_trait]
impl Runner for PythonTool {
    async fn run_json(
        &self,
        args: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        let Self { name, program, place, host } = self;
        let interpreter = &interpreter().map_err(ToolError::new)?;
        let call = json!({
            "tool": name,
            "params": args,
            "chat_id": chat_id(&context.owner),
            "channel": context.speaker.principal().channel(),
        });
        let launch = Launch { program, place, host, interpreter };
        let outcome = launch.run::<Answer>(Some((call, context)), host.python_time).await;
        let redactor = host.redactor(&program.variables);
        let (answer, copy) = outcome.map_err(|fault| explain(name, &fault, &redactor))?;
        let content = redactor.redact(&answer.content).into_owned();
        if answer.is_error {
            return Err(ToolError::new(content));
        }
        let lines = Vec::from_iter(Some(content).filter(|content| !content.trim().is_empty()));
        Ok(scratch::deliver(lines, Value::Null, off_thread(move || copy.written()).await))
    }
}

fn explain(name: &str, fault: &Fault, redactor: &Redactor) -> ToolError {
    let error = |text: String| ToolError::new(redactor.redact(&text));
    match fault {
        Fault::Changed => {
            error(format!("{name} 的文件刚被修改，没有执行，请几秒后在新消息里再试。"))
        }
        Fault::Files(_) => error(format!("{name} 没有执行：{fault}")),
        Fault::OutOfTime(time) => {
            error(format!("{name} 超过 {} 秒，已被终止。", time.as_secs_f64())).in_doubt()
        }
        _ => error(format!("{name} 失败：{fault}。")).in_doubt(),
    }
}

/// Skills expect an integer. This one is the owner's for good, and fits in a double.
fn chat_id(owner: &OwnerId) -> u64 {
    let digits = owner.key().chars().filter_map(|c| c.to_digit(16)).take(13).collect::<Vec<_>>();
    digits.into_iter().fold(0, |number, digit| number * 16 + u64::from(digit))
}
