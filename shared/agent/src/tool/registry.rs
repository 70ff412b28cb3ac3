//! The enabled tools, and the one permission check on the way to them.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use futures::future::OptionFuture;
use serde_json::{Map, Value};
use xclaw_core::db::DbError;
use xclaw_core::{OwnerId, id, text};
use xclaw_llm::ToolDefinition;

use super::discovery::{self, FindTools};
use super::guidance::{Menu, Trigger};
use super::read_more::ReadMore;
use super::{
    Effect, Entry, Invocation, Risk, Skill, Tool, ToolContext, ToolError, ToolOutcome, Writes,
};

const SYSTEM_PROMPT: &str = include_str!("../../prompts/system.md");

pub struct Registry {
    tools: Vec<Arc<Entry>>,
    listed: Vec<ToolDefinition>,
    /// The system prompt, with what the skills add to it.
    system: String,
    prefix: OnceLock<String>,
    warnings: Vec<String>,
    readers: OnceLock<Arc<Self>>,
    triggers: Vec<Trigger>,
}

impl Registry {
    /// Keeps the skills named in `enabled`. An empty list, or one with `all` in it, keeps them all.
    pub fn new(mut skills: Vec<Skill>, enabled: &[String]) -> Self {
        skills.sort_by_key(|skill| skill.replaceable);
        let mut warnings: Vec<_> = enabled
            .iter()
            .filter(|name| {
                !name.eq_ignore_ascii_case("all") && !skills.iter().any(|it| it.is_called(name))
            })
            .map(|name| {
                let known: Vec<_> = skills.iter().map(|skill| skill.name.as_str()).collect();
                format!("`enabled_skills` names `{name}`, but the skills are: {}", known.join(", "))
            })
            .collect();

        let mut system = SYSTEM_PROMPT.to_owned();
        let mut tools: Vec<Arc<Entry>> = Vec::new();
        let mut taken = HashSet::from(
            [ReadMore::NAME, FindTools::NAME, discovery::CALL_TOOL].map(String::from),
        );
        let (mut menu, mut triggers) = (Menu::default(), Vec::new());
        for skill in skills.into_iter().filter(|skill| skill.is_enabled_by(enabled)) {
            system.extend(skill.prompt.iter().flat_map(|prompt| ["\n", prompt.trim_end(), "\n"]));
            let first = tools.len();
            for tool in skill.tools {
                let mut choices = [Some(tool.clone()), tool.under_alias()].into_iter().flatten();
                match choices.find(|choice| taken.insert(choice.definition.name.clone())) {
                    Some(tool) => tools.push(tool),
                    None if skill.replaceable => {}
                    None => warnings.push(format!(
                        "skill `{}` repeats the tool name `{}`",
                        skill.name, tool.definition.name
                    )),
                }
            }
            if let Some(summary) = &skill.summary {
                menu.add(tools.iter().skip(first).map(|it| it.definition.name.as_str()), summary);
            }
            triggers.extend(skill.trigger);
        }
        system += &menu.text();
        tools.push(Entry::of(ReadMore));
        Self { system, warnings, triggers, ..Self::searchable(tools) }
    }

    /// `tools`, with `find_tools` and `call_tool` for those that are not listed.
    fn searchable(mut tools: Vec<Arc<Entry>>) -> Self {
        tools.push(Entry::of(FindTools(tools.clone())));
        let listed = tools.iter().filter(|tool| tool.listed).map(|tool| tool.definition.clone());
        let listed = listed.chain([discovery::call_tool()]).collect();
        let (system, prefix, warnings, readers, triggers) = <_>::default();
        Self { tools, listed, system, prefix, warnings, readers, triggers }
    }

    /// The tools that only read, run no errands and are not the administrator's alone.
    pub(super) fn readers(&self) -> Arc<Self> {
        let fits = |tool: &&Arc<Entry>| {
            let is_own = [ReadMore::NAME, FindTools::NAME].contains(&&*tool.definition.name);
            tool.effect == Effect::ReadOnly && tool.risk != Risk::High && !tool.delegates && !is_own
        };
        let gather = || Self::searchable(self.tools.iter().filter(fits).cloned().collect()).into();
        self.readers.get_or_init(gather).clone()
    }

    pub(super) fn with_warnings(mut self, more: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(more);
        self
    }

    /// Just these tools, each described in every request. For an errand.
    pub fn of_only(skill: Skill) -> Self {
        let listed = skill.tools.iter().map(|tool| tool.definition.clone()).collect();
        let (system, prefix, warnings, readers, triggers) = <_>::default();
        Self { tools: skill.tools, listed, system, prefix, warnings, readers, triggers }
    }

    /// What is wrong with the skills or with `enabled_skills`.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every enabled tool, whether or not the prompt lists it.
    pub fn definitions(&self) -> impl Iterator<Item = (&ToolDefinition, Risk)> {
        self.tools.iter().map(|tool| (&tool.definition, tool.risk))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.definition.name == name)
    }

    pub fn only_reads(&self, name: &str) -> bool {
        let mut tools = self.tools.iter();
        tools.any(|tool| tool.definition.name == name && tool.effect == Effect::ReadOnly)
    }

    pub(super) fn delegates(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.definition.name == name && tool.delegates)
    }

    /// Whether a call of `name` might go better with tools that have not arrived yet.
    pub(crate) fn may_lack(&self, name: &str) -> bool {
        name == FindTools::NAME || !self.contains(name)
    }

    /// Runs a tool outside any turn, and stores what it changed.
    pub async fn run(
        &self,
        name: &str,
        args: Map<String, Value>,
        context: &ToolContext,
    ) -> Result<ToolOutcome, DbError> {
        let invocation = self.prepare(name, args, &context.speaker);
        let context = &context.clone().among(self);
        for attempt in 0..invocation.attempts() {
            let (outcome, Writes { changes, sequel, .. }) =
                invocation.attempt(attempt, context).await;
            if changes.is_empty() || context.db.try_commit(changes).await? {
                OptionFuture::from(sequel).await;
                return Ok(outcome);
            }
        }
        Ok(invocation.outpaced())
    }

    /// The tools that every model request describes. The list is the same for everyone.
    pub(crate) fn listed(&self) -> &[ToolDefinition] {
        &self.listed
    }

    pub(crate) fn system_prompt(&self) -> &str {
        &self.system
    }

    /// The instructions of the skills whose keywords are in `message`, each ready to follow it.
    pub(crate) fn guidance(&self, message: &str) -> Vec<String> {
        Trigger::fired(&self.triggers, message)
    }

    /// Stands for the system prompt and the tool list, to which signed reasoning is bound.
    pub(crate) fn prefix(&self) -> &str {
        self.prefix.get_or_init(|| {
            id::digest(&[&self.system, &serde_json::to_string(&self.listed).unwrap_or_default()])
        })
    }

    /// Finds the tool behind a call, and checks the caller's right to it and the arguments.
    pub(crate) fn prepare(
        &self,
        name: &str,
        args: Map<String, Value>,
        owner: &OwnerId,
    ) -> Invocation {
        let check = || {
            let (name, args) = discovery::unwrap_call(name, args)?;
            let allowed = || self.tools.iter().filter(|tool| tool.permits(owner));
            let Some(tool) = allowed().find(|tool| tool.definition.name == name) else {
                if self.contains(&name) {
                    return Err(ToolError::new(format!("工具 {name} 仅限管理员使用。")));
                }
                let nearest =
                    text::nearest(&name, allowed().map(|tool| tool.definition.name.as_str()));
                return Err(ToolError::new(format!(
                    "没有名为 {} 的工具。最接近的是 {}；也可以用 find_tools 查找。",
                    text::abridge(&name, 64),
                    nearest.unwrap_or_default(),
                )));
            };
            Ok((tool.clone(), tool.checker.check(&tool.definition, args)?))
        };
        Invocation(check().map_err(ToolOutcome::from))
    }
}

impl Entry {
    pub(super) fn permits(&self, owner: &OwnerId) -> bool {
        self.risk != Risk::High || owner.principal().is_administrator()
    }
}
