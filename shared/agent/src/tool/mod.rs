//! Tools: how one is written, and the registry through which every caller reaches it.

mod context;
mod discovery;
mod guidance;
mod invocation;
mod permission;
mod purse;
mod read_more;
mod receipt;
mod registry;
mod retry;
mod schema;
mod skill;
mod toolbox;

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_core::db::{Changes, DbError};
use xclaw_core::repo::files::Attachment;

pub use context::{Initiator, ToolContext};
pub(crate) use discovery::target;
pub(crate) use invocation::Invocation;
pub use permission::{Approver, AutoApprove, Decision, Question, Ruling};
pub(crate) use purse::Purse;
pub use registry::Registry;
use skill::Entry;
pub use skill::{Description, Runner, Skill};
pub use toolbox::{Catalog, Offer, Toolbox};

use crate::plan::Plan;

/// A tool whose arguments are a struct.
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// Its doc comment is the tool's description, and its fields' doc comments describe the
    /// arguments. The model reads them, so they are in Chinese, and every byte is paid for.
    type Args: DeserializeOwned + JsonSchema + Send + Sync;

    const NAME: &'static str;
    const EFFECT: Effect;
    const RISK: Risk = Risk::Low;
    /// Whether every model request describes it. The others are reached through `find_tools`.
    const LISTED: bool = false;
    const TIMEOUT: Duration = Duration::from_secs(60);
    /// Whether its results hold text that strangers wrote, which the model must take as data.
    const UNTRUSTED: bool = false;
    /// Whether it runs errands, which a sub-agent may not.
    const DELEGATES: bool = false;

    /// Whether this call may run. It changes nothing, and an error spares the person a question.
    async fn judge(&self, _: &Self::Args, _: &ToolContext) -> Result<Ruling, ToolError> {
        Ok(Ruling::Allow)
    }

    async fn run(&self, args: Self::Args, context: &ToolContext) -> Result<Output, ToolError>;
}

/// What running a tool changes, which decides how it is scheduled and resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing. It may run beside others, and again after a crash.
    ReadOnly,
    /// Only the store, through [`Output::with_changes`]. It runs again if its changes conflict.
    Stored,
    /// Something beyond the store. It is never run twice for one call.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Low,
    Medium,
    /// For the administrator only.
    High,
}

/// A tool's success.
#[derive(Debug)]
pub struct Output {
    /// For the model and for people.
    pub text: String,
    /// For programs.
    pub data: Value,
    writes: Writes,
    files: Vec<File>,
    stored: Vec<Attachment>,
    aside: Option<String>,
    /// `None` leaves it to the tool.
    untrusted: Option<bool>,
    remark: String,
}

/// What a call leaves to its caller.
#[derive(Default)]
pub(crate) struct Writes {
    pub changes: Changes,
    /// To await once they have landed.
    pub sequel: Option<BoxFuture<'static, ()>>,
    /// The turn's new plan.
    pub plan: Option<Plan>,
}

impl fmt::Debug for Writes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes.fmt(f)
    }
}

#[derive(Debug)]
struct File {
    name: String,
    title: String,
    content: Vec<u8>,
}

impl Output {
    pub fn new(text: impl Into<String>, data: Value) -> Self {
        let (writes, files, stored, aside, untrusted, remark) = <_>::default();
        Self { text: text.into(), data, writes, files, stored, aside, untrusted, remark }
    }

    /// Overrules [`Tool::UNTRUSTED`] for this one result.
    pub fn untrusted(self, untrusted: bool) -> Self {
        Self { untrusted: Some(untrusted), ..self }
    }

    /// The tool's own words, such as the way to the next page. They are appended to the text as
    /// they are, and never marked as a stranger's.
    pub fn with_remark(self, remark: impl Into<String>) -> Self {
        Self { remark: remark.into(), ..self }
    }

    /// A file that goes to the user with the reply. The extension of `name` gives its media type,
    /// and `title` says in Chinese what it shows.
    pub fn with_attachment(
        mut self,
        name: impl Into<String>,
        title: impl Into<String>,
        content: impl Into<Vec<u8>>,
    ) -> Self {
        self.files.push(File { name: name.into(), title: title.into(), content: content.into() });
        self
    }

    /// The same for a file that the tool has stored itself.
    pub fn with_stored(mut self, file: Attachment) -> Self {
        self.stored.push(file);
        self
    }

    /// Words for whoever is watching the turn, told at once like the model's own.
    pub fn with_aside(self, words: impl Into<String>) -> Self {
        Self { aside: Some(words.into()), ..self }
    }

    /// Writes that land together with the record of this call, and so exactly once.
    pub fn with_changes(mut self, changes: Changes) -> Self {
        self.writes.changes = changes;
        self
    }

    pub(crate) fn with_plan(mut self, plan: Plan) -> Self {
        self.writes.plan = Some(plan);
        self
    }

    /// Tidying up outside the store, once the changes have landed. A crash skips it.
    pub fn then(mut self, sequel: impl Future<Output = ()> + Send + 'static) -> Self {
        self.writes.sequel = Some(Box::pin(sequel));
        self
    }
}

/// A tool's failure. The text goes back to the model, so it names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct ToolError {
    pub text: String,
    pub data: Value,
    in_doubt: bool,
    transient: bool,
}

impl ToolError {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), data: Value::Null, in_doubt: false, transient: false }
    }

    /// For a request that went out and got no answer. The model is told, outside any fence, not to
    /// repeat it, and a turn that ends early counts it among what it may have done.
    pub fn in_doubt(self) -> Self {
        Self { in_doubt: true, ..self }
    }

    /// For a failure that changed nothing and may pass. The call is then made again after a pause.
    pub fn transient_if(self, transient: bool) -> Self {
        Self { transient, ..self }
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data, ..self }
    }
}

impl From<DbError> for ToolError {
    fn from(error: DbError) -> Self {
        tracing::error!(%error, "a tool could not use the store");
        Self::new("存储暂时不可用，请稍后重试。")
    }
}

/// A finished call, as the journal keeps it and programs see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolOutcome {
    pub ok: bool,
    pub text: String,
    pub data: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aside: Option<String>,
    /// How much of the start of `text` strangers wrote. The model is shown that part in a fence.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub untrusted_chars: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl From<ToolError> for ToolOutcome {
    fn from(error: ToolError) -> Self {
        let ToolError { mut text, data, in_doubt, .. } = error;
        if in_doubt {
            text = format!("{text}\n{}", crate::notices::OUTCOME_UNKNOWN);
        }
        Self { ok: false, text, data, attachments: Vec::new(), aside: None, untrusted_chars: 0 }
    }
}
