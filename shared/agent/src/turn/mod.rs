//! A turn: one message and everything done about it.

mod lease;
mod record;
mod shelf;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, Principal, id, text};
use xclaw_llm::ErrorKind;

pub(crate) use lease::{Head, Lease, LeaseError};
pub(crate) use record::{Attempt, State, TurnRecord};
pub(crate) use shelf::{Shelf, Step};

/// It starts with a hash of its owner, which is how a turn is found from its id alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnId(String);

impl TurnId {
    const CHARS: usize = OwnerId::SHORT_KEY_CHARS + 32;

    /// The same owner and cause, such as an `Idempotency-Key`, always give the same turn.
    pub fn caused_by(owner: &OwnerId, cause: &str) -> Self {
        Self(owner.turn_id(cause))
    }

    /// For a message that cannot come twice.
    pub fn random(owner: &OwnerId) -> Self {
        Self(format!("{}{:016x}{:016x}", owner.short_key(), id::unique(), id::unique()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let is_id = text.len() == Self::CHARS && text.bytes().all(|b| b.is_ascii_hexdigit());
        is_id.then(|| Self(text.to_owned()))
    }

    fn start(&self) -> &str {
        text::split_at_char(&self.0, OwnerId::SHORT_KEY_CHARS).0
    }
}

impl fmt::Display for TurnId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    Message(String),
    /// Forget the context, and keep the history.
    Reset,
    /// Replace the whole context with the model's summary, and keep the history.
    Compact,
    /// A schedule's request. The history gets only the reply, under `heading`.
    Scheduled {
        heading: String,
        prompt: String,
    },
    /// A push that needs no model. It joins the history, and the model sees it with the next message.
    Note(String),
    /// A quick command that takes long. The reply is the result of one tool, which must only read.
    Command {
        said: String,
        tool: String,
        arguments: Map<String, Value>,
    },
}

impl Input {
    /// What the model is asked, if anything.
    pub(crate) fn question(&self) -> Option<&str> {
        match self {
            Self::Message(text)
            | Self::Command { said: text, .. }
            | Self::Scheduled { prompt: text, .. } => Some(text),
            Self::Reset | Self::Compact | Self::Note(_) => None,
        }
    }

    /// Whether it acts on the context alone, and leaves nothing in the history.
    pub(crate) fn is_upkeep(&self) -> bool {
        matches!(self, Self::Reset | Self::Compact)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TurnRequest {
    pub id: TurnId,
    pub owner: OwnerId,
    /// The conversation's name among its owner's. It is created at first use.
    pub conversation: String,
    pub input: Input,
    /// Files of the owner's that came with the message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The only engine that has the turn's tools. Any other ends it as stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) engine: Option<u64>,
}

impl TurnRequest {
    /// The conversation of someone who names none.
    pub const MAIN_CONVERSATION: &str = "main";

    pub fn new(id: TurnId, owner: OwnerId, conversation: impl Into<String>, input: Input) -> Self {
        Self {
            id,
            owner,
            conversation: conversation.into(),
            input,
            attachments: Vec::new(),
            engine: None,
        }
    }
}

/// Stands for a conversation in queue groups and in this process's own locks.
pub(crate) fn group(owner: &OwnerId, conversation: &str) -> String {
    id::digest(&[&owner.key(), conversation])
}

/// A queue message. It only points at stored work, so it holds nobody's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Job {
    Turn { caller: Principal, turn: TurnId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    Running,
    Completed,
    Cancelled,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    Model(ErrorKind),
    /// Attempt after attempt was cut off without a step forward.
    Abandoned,
    /// The stored context or journal is damaged, or from a newer version.
    Unreadable,
    /// The model gave no summary for [`Input::Compact`].
    Unsummarised,
}

/// How a turn ended. There is always something to tell the sender.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub reply: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The `data` of a command's tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Box<Value>>,
    verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Completed,
    Cancelled,
    Failed(Failure),
}

impl Ending {
    /// The model's whole answer to a schedule's request when it has nothing to say. The reply is
    /// then empty, and the turn leaves no trace in its conversation.
    pub const SILENCE: &str = "NOTHING_TO_REPORT";

    pub fn completed(reply: impl Into<String>) -> Self {
        Self {
            reply: reply.into(),
            attachments: Vec::new(),
            data: None,
            verdict: Verdict::Completed,
        }
    }

    pub(crate) fn cancelled(reply: impl Into<String>) -> Self {
        Self { verdict: Verdict::Cancelled, ..Self::completed(reply) }
    }

    pub(crate) fn failed(failure: Failure, reply: impl Into<String>) -> Self {
        Self { verdict: Verdict::Failed(failure), ..Self::completed(reply) }
    }

    pub fn status(&self) -> Status {
        match self.verdict {
            Verdict::Completed => Status::Completed,
            Verdict::Cancelled => Status::Cancelled,
            Verdict::Failed(_) => Status::Failed,
        }
    }

    pub fn failure(&self) -> Option<Failure> {
        match self.verdict {
            Verdict::Failed(failure) => Some(failure),
            Verdict::Completed | Verdict::Cancelled => None,
        }
    }
}
