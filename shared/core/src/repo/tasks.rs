//! An owner's scheduled tasks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_finance::Market;

use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::ports::{Expect, Key, Query};
use crate::{Area, OwnerId};

/// How many tasks of one owner's may be active or paused.
pub const MOST: usize = 100;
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
    /// The name of the owner's conversation that gets the result.
    pub conversation: String,
    /// No scheduler has been told of the task as it now is.
    pub needs_scheduling: bool,
    pub created_at: Timestamp,
}

impl Record for Task {}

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
/// registers the owner.
pub async fn add(
    db: &Db,
    changes: &mut Changes,
    owner: &OwnerId,
    task: Task,
) -> Result<Option<u32>, DbError> {
    let partition = owner.area(Area::Tasks);
    let key = Key::new(&partition, "numbering");
    let numbering = db.get::<Numbering>(&key).await?;
    let open = list(db, owner).await?.iter().filter(|task| task.value.status.is_open()).count();
    if task.status.is_open() && open >= MOST {
        return Ok(None);
    }
    let (id, expect) =
        numbering.map_or((1, Expect::Absent), |old| (old.value.last + 1, old.unchanged()));
    changes.put(key, &Numbering { last: id }, expect);
    let key = Key::new(partition, format!("{PREFIX}{id:010}"));
    changes.put(key, &Task { id, ..task }, Expect::Absent);
    Ok(Some(id))
}

/// All of the owner's tasks, oldest first.
pub async fn list(db: &Db, owner: &OwnerId) -> Result<Vec<Stored<Task>>, DbError> {
    db.query(Query::new(owner.area(Area::Tasks), PREFIX)).await
}
