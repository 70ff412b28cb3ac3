//! The `repo-onboarding` skill. It is not in `/skills`, which every user is offered.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use xclaw_agent::{Effect, Output, Skill, Tool, ToolContext, ToolError};

const FILE: &str = include_str!("../../skills/repo-onboarding/SKILL.md");

pub(super) fn add_to(skill: Skill) -> Skill {
    skill.with(Onboarding).with_trigger(&keywords(), instructions().into())
}

pub(super) fn keywords() -> Vec<String> {
    let list = FILE.lines().find_map(|line| line.strip_prefix("keywords:")).unwrap_or_default();
    list.split(',').map(|word| word.trim_matches([' ', '[', ']']).into()).collect()
}

pub(super) fn instructions() -> &'static str {
    FILE.splitn(3, "---").last().unwrap_or(FILE).trim()
}

/// 代码库导读（repo onboarding）的步骤：写出带架构图和已验证命令的上手指南
#[derive(Deserialize, JsonSchema)]
struct Args {}

struct Onboarding;

#[async_trait]
impl Tool for Onboarding {
    type Args = Args;
    const NAME: &'static str = "skill_repo_onboarding";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: Args, _: &ToolContext) -> Result<Output, ToolError> {
        Ok(Output::new(instructions(), Value::Null))
    }
}
