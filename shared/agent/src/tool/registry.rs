//! The enabled tools, and the one permission check on the way to them.

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{OptionFuture, try_join_all};
use serde_json::{Map, Value};
use xclaw_core::db::DbError;
use xclaw_core::repo::{files, space};
use xclaw_core::{OwnerId, id, text};
use xclaw_llm::ToolDefinition;

use super::discovery::{self, FindTools};
use super::guidance::{Menu, Trigger};
use super::read_more::ReadMore;
use super::{
    Effect, Entry, Output, Risk, Skill, Tool, ToolContext, ToolError, ToolOutcome, Writes,
};
use crate::notices;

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

type Checked = (Arc<Entry>, Map<String, Value>);

/// A call that is ready to run, or the refusal that running it gives.
pub(crate) struct Invocation(Result<Checked, ToolOutcome>);

impl Invocation {
    pub(crate) fn refused(why: &str) -> Self {
        Self(Err(ToolError::new(why).into()))
    }

    /// A refusal in its place, unless it only reads.
    pub(crate) fn read_only(self) -> Self {
        match self.effect() {
            Effect::ReadOnly => self,
            Effect::Stored | Effect::Outside => Self::refused(notices::READ_ONLY),
        }
    }

    pub(crate) fn effect(&self) -> Effect {
        self.0.as_ref().map_or(Effect::ReadOnly, |(tool, _)| tool.effect)
    }

    /// How often it may run while its changes keep conflicting with other writers'.
    pub(crate) fn attempts(&self) -> u32 {
        if self.effect() == Effect::Stored { 100 } else { 1 }
    }

    /// Runs it after `earlier` conflicts. Writers that come back together would clash again, and
    /// DynamoDB may then cancel every one of them.
    pub(crate) async fn attempt(
        &self,
        earlier: u32,
        context: &ToolContext,
    ) -> (ToolOutcome, Writes) {
        if earlier > 0 {
            let longest = 8 << earlier.min(6);
            tokio::time::sleep(Duration::from_millis(id::unique() % longest)).await;
        }
        self.run(context).await
    }

    /// The outcome once the attempts are used up.
    pub(crate) fn outpaced(&self) -> ToolOutcome {
        let outside = self.effect() == Effect::Outside;
        ToolError::new(if outside { notices::OUTCOME_UNKNOWN } else { notices::OUTPACED }).into()
    }

    pub(crate) async fn run(&self, context: &ToolContext) -> (ToolOutcome, Writes) {
        let (tool, args) = match &self.0 {
            Ok(checked) => checked,
            Err(refusal) => return (refusal.clone(), Writes::default()),
        };
        let name = &tool.definition.name;
        // Outside the time limit, since a person may take a while.
        let cleared = AssertUnwindSafe(tool.clear(args, context)).catch_unwind().await;
        let broken = |_| Err(ToolError::new(format!("工具 {name} 发生内部错误，没有执行。")));
        if let Err(refusal) = cleared.unwrap_or_else(broken) {
            return (refusal.into(), Writes::default());
        }
        let running = AssertUnwindSafe(tool.run_with_retries(args, context)).catch_unwind();
        let fault = match tokio::time::timeout(tool.timeout, running).await {
            Ok(Ok(Ok(output))) => return output.conclude(tool.untrusted, context).await,
            Ok(Ok(Err(error))) => {
                let untrusted_chars = if tool.untrusted { error.text.chars().count() } else { 0 };
                return (ToolOutcome { untrusted_chars, ..error.into() }, Writes::default());
            }
            Ok(Err(_)) => {
                tracing::error!(tool = name, "a tool panicked");
                format!("工具 {name} 发生内部错误。")
            }
            Err(_) => format!("工具 {name} 超过 {} 秒仍未完成。", tool.timeout.as_secs()),
        };
        let doubt = if tool.effect == Effect::Outside { notices::OUTCOME_UNKNOWN } else { "" };
        (ToolError::new(fault + doubt).into(), Writes::default())
    }
}

impl Output {
    /// The figures stand without their pictures, so a file that cannot be stored fails nothing.
    async fn conclude(
        self,
        usually_untrusted: bool,
        context: &ToolContext,
    ) -> (ToolOutcome, Writes) {
        let Self { mut text, data, writes, files, stored, aside, untrusted, remark } = self;
        let untrusted = untrusted.unwrap_or(usually_untrusted);
        let untrusted_chars = if untrusted { text.chars().count() } else { 0 };
        text.push_str(&remark);
        let sizes: Vec<_> = files.iter().map(|file| file.content.len()).collect();
        let saves = files.into_iter().map(|file| async move {
            files::save(&context.db, &context.speaker, &file.name, &file.title, file.content.into())
                .await
        });
        let mut attachments = try_join_all(saves).await.unwrap_or_else(|error| {
            tracing::error!(%error, "an attachment could not be stored");
            text = format!("{text}\n{}", notices::FILES_LOST);
            Vec::new()
        });
        let made: Vec<_> = attachments.iter().cloned().zip(sizes).collect();
        if !made.is_empty()
            && let Err(error) = space::add_generated(&context.db, &context.speaker, &made).await
        {
            tracing::error!(%error, "attachments could not be listed in their owner's space");
        }
        attachments.extend(stored);
        (ToolOutcome { ok: true, text, data, attachments, aside, untrusted_chars }, writes)
    }
}
