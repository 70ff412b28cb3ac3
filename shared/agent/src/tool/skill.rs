//! Groups of tools, whether written in Rust or described by a file or a server.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use xclaw_llm::ToolDefinition;

use super::{Effect, Output, Risk, Tool, ToolContext, ToolError, schema};

/// A named group of tools that `enabled_skills` turns on or off.
#[derive(Clone)]
pub struct Skill {
    pub(super) name: String,
    pub(super) tools: Vec<Arc<Entry>>,
    pub(super) prompt: Option<String>,
    pub(super) optional: bool,
    pub(super) replaceable: bool,
}

impl Skill {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            tools: Vec::new(),
            prompt: None,
            optional: true,
            replaceable: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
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
            runner: Arc::new(runner),
        }));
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
    async fn run_json(
        &self,
        args: &Map<String, Value>,
        context: &ToolContext,
    ) -> Result<Output, ToolError>;
}

#[async_trait]
impl<T: Tool> Runner for T {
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
            runner: Arc::new(tool),
        })
    }

    pub(super) fn under_alias(&self) -> Option<Arc<Self>> {
        let definition = ToolDefinition { name: self.alias.clone()?, ..self.definition.clone() };
        Some(Arc::new(Self { definition, alias: None, ..self.clone() }))
    }
}
