//! `sub_agent`: a piece of research done in a context of its own, of which only the answer comes back.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use xclaw_core::id;
use xclaw_core::ports::Key;

use crate::{
    Agency, Effect, Errand, Output, Reserve, Risk, Skill, Tool, ToolContext, ToolError, Unfinished,
    mask_unchecked,
};

const PROMPT: &str = include_str!("../prompts/sub_agent.md");
const MOST_ROUNDS: u32 = 5;
const MASK: &str = "（数字未经核实，已删去）";

/// It is on whatever `enabled_skills` says, and gets only tools that are on.
pub fn sub_agent(agency: Agency) -> Skill {
    Skill::new(SubAgent::NAME).with(SubAgent(agency)).always_enabled()
}

/// 委托子助手查资料，它看不到对话
#[derive(Deserialize, JsonSchema)]
struct Args {
    task: String,
    #[schemars(with = "Option<i32>")]
    max_iterations: Option<u32>,
}

struct SubAgent(Agency);

#[async_trait]
impl Tool for SubAgent {
    type Args = Args;

    const NAME: &'static str = "sub_agent";
    /// Run again, it goes on from its journal.
    const EFFECT: Effect = Effect::ReadOnly;
    const RISK: Risk = Risk::Medium;
    const LISTED: bool = true;
    /// Its crew's time is what ends it.
    const TIMEOUT: Duration = Duration::MAX;
    /// Its answer may repeat what a page told it to say.
    const UNTRUSTED: bool = true;
    const DELEGATES: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let Agency { settings, timezone, .. } = &self.0;
        let task = args.task.trim();
        if task.is_empty() {
            return Err(ToolError::new("task 不能为空，请写明要查什么。"));
        }
        let tools = context.readers.as_ref().ok_or_else(|| unfinished("这里不能委托子任务。"))?;
        let today = timezone.to_datetime(context.db.clock().now()).date();
        let question = format!("{task}\n\n[{today}]");
        let name = format!("sub-agent#{}", id::digest(&[&context.call, &question]));
        let errand = Errand {
            journal: Key::new(Errand::private_partition(&context.speaker), name),
            system: PROMPT,
            question,
            tools,
            rounds: args.max_iterations.unwrap_or(MOST_ROUNDS).clamp(1, MOST_ROUNDS),
            check: &|_| Ok(()),
            leave: Reserve::default(),
        };
        let crew = self.0.crew(context, settings.turn_timeout, settings.turn_token_budget).await?;
        match crew.run(&errand).await? {
            // As a tool's result, a price that it made up would pass for a checked one.
            Ok(answer) | Err(Unfinished::Malformed { answer, .. }) => Ok(Output::new(
                mask_unchecked(&answer.text, &answer.findings.join("\n"), MASK),
                Value::Null,
            )),
            Err(Unfinished::OutOfTime) => Err(unfinished("本轮的时间不够了。")),
            Err(Unfinished::OutOfTokens) => Err(unfinished("本轮或今日的 token 预算不够了。")),
            Err(Unfinished::Model(error)) => Err(unfinished(error.user_message())),
            Err(Unfinished::GaveUp(why)) => Err(unfinished(&why)),
        }
    }
}

fn unfinished(why: &str) -> ToolError {
    ToolError::new(format!("子任务没有完成：{why}"))
}
