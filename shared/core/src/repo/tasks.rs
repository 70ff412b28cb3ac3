//! An owner's scheduled tasks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_finance::Market;

use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::ports::{Expect, Key, Query};
use crate::{Area, OwnerId};

/// How many tasks of one owner's may be active or paused.
pub const MOST: usize = 100;
/// How many that have ended are kept. Every listing reads them all.
const MOST_ENDED: usize = 100;
/// Keeps the transaction small, where many have piled up.
const PRUNED_AT_ONCE: usize = 10;
const PREFIX: &str = "task#";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// From 1 for each owner, and never used twice.
    pub id: u32,
    pub description: String,
    /// What the assistant is asked when the task fires.
    pub prompt: String,
    pub trigger: Trigger,
    pub status: Status,
    #[serde(default)]
    pub kind: Kind,
    /// Who gets the results, if not the owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<OwnerId>,
    /// The name of the speaker's conversation that gets the result.
    pub conversation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// It was imported, and no scheduler has been told of it yet.
    pub needs_scheduling: bool,
    pub created_at: Timestamp,
    /// When it was last resumed or first scheduled. Nothing before that is missed or held against it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub active_since: Option<Timestamp>,
    /// The latest of its times that has been run or recorded as missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_due: Option<Timestamp>,
    /// The latest, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
}

impl Record for Task {
    const VERSION: u32 = 2;
}

impl Task {
    /// An active task for the model, which reports to its owner's `conversation`.
    pub fn new(
        description: &str,
        prompt: &str,
        trigger: Trigger,
        conversation: &str,
        created_at: Timestamp,
    ) -> Self {
        Self {
            id: 0,
            description: description.into(),
            prompt: prompt.into(),
            trigger,
            status: Status::Active,
            kind: Kind::Model,
            speaker: None,
            conversation: conversation.into(),
            target: None,
            needs_scheduling: false,
            created_at,
            active_since: None,
            last_due: None,
            runs: Vec::new(),
        }
    }

    pub fn destination(&self, owner: &OwnerId) -> Destination {
        Destination {
            speaker: self.speaker.as_ref().unwrap_or(owner).clone().without_rights(),
            conversation: self.conversation.clone(),
            target: self.target.clone(),
        }
    }

    pub fn report_to(&mut self, to: Destination) {
        (self.speaker, self.conversation, self.target) =
            (Some(to.speaker), to.conversation, to.target);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Model,
    /// The prompt is sent as it is.
    Reminder,
    /// The prompt is a checklist, and the model may stay silent.
    Heartbeat,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// A hash of its cause, and the id of its push.
    pub id: String,
    pub due: Timestamp,
    pub manual: bool,
    pub late: bool,
    pub state: RunState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    Delivered,
    /// There was nothing to say.
    Silent,
    /// The result waits for its recipient's next message.
    Kept,
    /// The result is in the conversation, but did not reach the platform or the target.
    Undelivered,
    /// The model failed, or the budget was used up.
    Failed,
    Stopped,
    /// Its recipient no longer shares the owner's data.
    Unlinked,
    Missed,
}

/// Where the results of a task, a brief or an alert go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination {
    /// Who asked for them, without any rights.
    pub speaker: OwnerId,
    pub conversation: String,
    /// The name of a push target, which then gets them in place of the speaker's chat platform.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Trigger {
    Once {
        at: Timestamp,
    },
    Cron {
        /// Five fields, as in Unix: 0 and 7 are Sunday.
        expression: String,
        /// An IANA name.
        zone: String,
        /// Fire only on this market's trading days.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        trading_days: Option<Market>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Active,
    Paused,
    Cancelled,
    Completed,
    /// Its one time passed without a run.
    Missed,
}

impl Status {
    /// Whether the task may still fire.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Active | Self::Paused)
    }
}

#[derive(Serialize, Deserialize)]
struct Numbering {
    last: u32,
}

impl Record for Numbering {}

/// Adds `task` under the owner's next id, which it returns, or `None` when they have [`MOST`].
/// One transaction can add one task, and conflicts if another was added meanwhile. The caller
/// registers the owner. The oldest of those that have ended make room.
pub async fn add(
    db: &Db,
    changes: &mut Changes,
    owner: &OwnerId,
    task: Task,
) -> Result<Option<u32>, DbError> {
    let key = Key::new(owner.area(Area::Tasks), "numbering");
    let numbering = db.get::<Numbering>(&key).await?;
    let (open, ended): (Vec<_>, Vec<_>) =
        list(db, owner).await?.into_iter().partition(|task| task.value.status.is_open());
    if task.status.is_open() && open.len() >= MOST {
        return Ok(None);
    }
    let is_idle =
        |old: &&Stored<Task>| old.value.runs.iter().all(|run| run.state != RunState::Running);
    let surplus = ended.len().saturating_sub(MOST_ENDED).min(PRUNED_AT_ONCE);
    for old in ended.iter().filter(is_idle).take(surplus) {
        changes.remove(old);
    }
    let (id, expect) =
        numbering.map_or((1, Expect::Absent), |old| (old.value.last + 1, old.unchanged()));
    changes.put(key, &Numbering { last: id }, expect);
    changes.put(task_key(owner, id), &Task { id, ..task }, Expect::Absent);
    Ok(Some(id))
}

/// All of the owner's tasks that can be read, oldest first.
pub async fn list(db: &Db, owner: &OwnerId) -> Result<Vec<Stored<Task>>, DbError> {
    db.query_readable(Query::new(owner.area(Area::Tasks), PREFIX)).await
}

pub async fn get(db: &Db, owner: &OwnerId, id: u32) -> Result<Option<Stored<Task>>, DbError> {
    db.get(&task_key(owner, id)).await
}

fn task_key(owner: &OwnerId, id: u32) -> Key {
    Key::new(owner.area(Area::Tasks), format!("{PREFIX}{id:010}"))
}
