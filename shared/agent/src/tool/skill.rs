//! Groups of tools, whether written in Rust or described by a file or a server.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use xclaw_llm::ToolDefinition;

use super::guidance::Trigger;
use super::{Approver, Effect, Output, Risk, Ruling, Tool, ToolContext, ToolError, schema};

/// A named group of tools that `enabled_skills` turns on or off.
#[derive(Clone)]
pub struct Skill {
    pub(super) name: String,
    pub(super) tools: Vec<Arc<Entry>>,
    pub(super) prompt: Option<String>,
    pub(super) optional: bool,
    pub(super) replaceable: bool,
    pub(super) summary: Option<String>,
    pub(super) trigger: Option<Trigger>,
    other_name: Option<String>,
}

impl Skill {
    pub fn new(name: impl Into<String>) -> Self {
        let (tools, prompt, replaceable, summary, trigger, other_name) = <_>::default();
        Self {
            name: name.into(),
            tools,
            prompt,
            optional: true,
            replaceable,
            summary,
            trigger,
            other_name,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(|tool| tool.definition.name.as_str())
    }

    /// An empty list, or one with `all` in it, enables every skill.
    pub fn is_enabled_by(&self, enabled: &[String]) -> bool {
        let is_wanted = |name: &String| name.eq_ignore_ascii_case("all") || self.is_called(name);
        !self.optional || enabled.is_empty() || enabled.iter().any(is_wanted)
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        let name = name.replace('-', "_");
        let mut own = self.other_name.iter().chain([&self.name]);
        own.any(|own| own.replace('-', "_").eq_ignore_ascii_case(&name))
    }

    /// A second name for `enabled_skills`, such as that of its file.
    pub fn also_called(self, name: impl Into<String>) -> Self {
        Self { other_name: Some(name.into()), ..self }
    }

    /// Gives it a line in the system prompt, while there is room.
    pub fn with_summary(self, summary: impl Into<String>) -> Self {
        Self { summary: Some(summary.into()), ..self }
    }

    /// Text that follows a user's message with one of `keywords` in it.
    pub fn with_trigger(self, keywords: &[String], instructions: String) -> Self {
        Self { trigger: Some(Trigger::new(keywords, instructions)), ..self }
    }

    pub fn with<T: Tool>(mut self, tool: T) -> Self {
        self.tools.push(Entry::of(tool));
        self
    }

    /// Adds a tool whose schema is known only at run time. It is reached through `find_tools`.
    pub fn with_described(mut self, description: Description, runner: impl Runner) -> Self {
        let Description { definition, effect, risk, timeout, untrusted, alias } = description;
        self.tools.push(Arc::new(Entry {
            definition,
            checker: Arc::default(),
            effect,
            risk,
            listed: false,
            delegates: false,
            timeout,
            untrusted,
            alias,
            approver: None,
            runner: Arc::new(runner),
        }));
        self
    }

    /// Puts to `approver` what the tools added so far need confirmed. Without one, that is refused.
    pub fn asking(mut self, approver: &Arc<dyn Approver>) -> Self {
        for tool in &mut self.tools {
            Arc::make_mut(tool).approver = Some(approver.clone());
        }
        self
    }

    /// Text that follows the system prompt while the skill is enabled.
    pub fn with_prompt(self, prompt: impl Into<String>) -> Self {
        Self { prompt: Some(prompt.into()), ..self }
    }

    /// Lets any other skill's tool take the name of one of these, which is then left out.
    pub fn replaceable(self) -> Self {
        Self { replaceable: true, ..self }
    }

    /// Keeps it whatever `enabled_skills` says, because a setting of its own asked for it.
    pub fn always_enabled(self) -> Self {
        Self { optional: false, ..self }
    }
}

/// What [`Tool`]'s constants say, for a tool that a file or a server describes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    pub definition: ToolDefinition,
    pub effect: Effect,
    pub risk: Risk,
    pub timeout: Duration,
    pub untrusted: bool,
    /// The name that it takes if an earlier tool has its own.
    pub alias: Option<String>,
}

impl Description {
    /// Assumes the worst: that it changes things outside, and returns strangers' text.
    pub fn new(definition: ToolDefinition, timeout: Duration) -> Self {
        let (effect, risk) = (Effect::Outside, Risk::Medium);
        Self { definition, effect, risk, timeout, untrusted: true, alias: None }
    }
}

/// Runs a tool on arguments that have passed its schema.
#[async_trait]
pub trait Runner: Send + Sync + 'static {
    async fn judge_json(
        &self,
        _: &Map<String, Value>,
        _: &ToolContext,
    ) -> Result<Ruling, ToolError> {
        Ok(Ruling::Allow)
    }

    async fn run_json(
        &self,
        args: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Output, ToolError>;
}

#[async_trait]
impl<T: Tool> Runner for T {
    async fn judge_json(
        &self,
        args: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Ruling, ToolError> {
        self.judge(&schema::parse(args)?, context).await
    }

    async fn run_json(
        &self,
        args: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        self.run(schema::parse(args)?, context).await
    }
}

/// A tool with its argument type erased.
#[derive(Clone)]
pub(super) struct Entry {
    pub definition: ToolDefinition,
    pub checker: Arc<schema::Checker>,
    pub effect: Effect,
    pub risk: Risk,
    pub listed: bool,
    pub delegates: bool,
    pub timeout: Duration,
    pub untrusted: bool,
    pub alias: Option<String>,
    pub approver: Option<Arc<dyn Approver>>,
    pub runner: Arc<dyn Runner>,
}

impl Entry {
    pub(super) fn of<T: Tool>(tool: T) -> Arc<Self> {
        Arc::new(Self {
            definition: schema::define::<T::Args>(T::NAME),
            checker: Arc::default(),
            effect: T::EFFECT,
            risk: T::RISK,
            listed: T::LISTED,
            delegates: T::DELEGATES,
            timeout: T::TIMEOUT,
            untrusted: T::UNTRUSTED,
            alias: None,
            approver: None,
            runner: Arc::new(tool),
        })
    }

    pub(super) fn under_alias(&self) -> Option<Arc<Self>> {
        let definition = ToolDefinition { name: self.alias.clone()?, ..self.definition.clone() };
        Some(Arc::new(Self { definition, alias: None, ..self.clone() }))
    }
}
