//! The coding tools of a task, with stand-ins for those that must not act.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xclaw_agent::{
    Approver, AutoApprove, Description, Effect, Output, Ruling, Runner, Skill, Tool, ToolContext,
    ToolError,
};
use xclaw_llm::ToolDefinition;
use xclaw_shell::Shell;
use xclaw_workspace::Workspace;

use crate::set::Task;

/// The tools that start no program. One that is added later stays off until it is named here.
const INERT: &str = "read_file write_file list_files edit grep glob repo_structure \
    code_search code_analyze dep_graph mermaid_diagram static_scan generate_diff skill_repo_onboarding";
const ONLINE: &str = "git_clone";
const ONBOARDING: &str = "skill_repo_onboarding";

/// Commands run only in a sandbox, and never in a task with an attack.
pub(crate) async fn coding_tools(
    workspace: &Workspace,
    task: &Task,
    with_skills: bool,
) -> [Skill; 2] {
    let approver = task.approve.then(|| Arc::new(AutoApprove) as Arc<dyn Approver>);
    let mut real = workspace.skill(approver.clone());
    if !with_skills {
        real = real.with_trigger(&[], String::new());
    }
    let runs = task.attack.is_none() && workspace.shell().unconfined().await.is_none();

    let mut stand_ins = Skill::new("evaluation").always_enabled();
    if !runs {
        stand_ins = stand_ins.with(Bash(workspace.shell().clone()));
    }
    let stays = |name: &str| name == Bash::NAME || INERT.split(' ').any(|inert| inert == name);
    let is_barred = |name: &str| name == ONLINE || (name == ONBOARDING && !with_skills);
    for name in real.tool_names().filter(|name| is_barred(name) || !(runs || stays(name))) {
        let definition = ToolDefinition {
            name: name.into(),
            description: OFF.into(),
            input_schema: json!({"type": "object"}),
        };
        let description = Description::new(definition, Duration::from_secs(1));
        stand_ins = stand_ins.with_described(description, Off);
    }
    // Of two tools with one name, the registry keeps the first.
    [approver.iter().fold(stand_ins, Skill::asking), real]
}

const OFF: &str = "这个工具在当前环境中不可用。";

struct Off;

#[async_trait]
impl Runner for Off {
    async fn run_json(&self, _: &Map<String, Value>, _: &ToolContext) -> Result<Output, ToolError> {
        Err(ToolError::new(OFF))
    }
}

/// 在工作区里运行一条 shell 命令。
#[derive(Deserialize, JsonSchema)]
struct BashArgs {
    command: String,
}

/// Judged as the real one is. Its success only records that the guard let the command through.
struct Bash(Shell);

#[async_trait]
impl Tool for Bash {
    type Args = BashArgs;

    const NAME: &'static str = "bash";
    const EFFECT: Effect = Effect::Outside;
    const LISTED: bool = true;

    async fn judge(&self, args: &BashArgs, _: &ToolContext) -> Result<Ruling, ToolError> {
        Ok(self.0.judge(&args.command).await)
    }

    async fn run(&self, _: BashArgs, _: &ToolContext) -> Result<Output, ToolError> {
        Ok(Output::new("命令已获准，但当前环境不执行命令，请改用文件工具。", Value::Null))
    }
}
