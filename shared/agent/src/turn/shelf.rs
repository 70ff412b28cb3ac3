//! What is stored of one turn: its record, its journal and a request to stop.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::Principal;
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::repo::sessions::SessionId;

use super::{Ending, TurnId, TurnRequest};
use crate::machine::Entry;

/// How long a turn can be polled, resumed or recognised as a duplicate.
const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TurnRecord {
    pub request: TurnRequest,
    pub created_at: Timestamp,
    pub state: State,
}

impl Record for TurnRecord {}

impl TurnRecord {
    pub(crate) fn new(request: &TurnRequest, now: Timestamp) -> Self {
        Self { request: request.clone(), created_at: now, state: State::Queued }
    }

    /// Everything on the shelf expires at once, so a journal never outlives its record or loses its start.
    fn expires(&self) -> Timestamp {
        self.created_at.checked_add(KEPT).unwrap_or(Timestamp::MAX)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Queued,
    Running(Attempt),
    /// `session` is absent for a turn that never entered its conversation.
    Ended {
        ending: Ending,
        session: Option<SessionId>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// The id of the user's message in the conversation.
    pub place: u64,
    /// Fixed at the first attempt, so that the journal replays to the same decisions.
    pub token_allowance: u64,
    /// The journal's length when this attempt began.
    pub steps: usize,
    /// Attempts that began at that length, this one included.
    pub count: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub entry: Entry,
    /// Time spent on the turn so far, over all attempts.
    pub elapsed_ms: u64,
}

impl Record for Step {}

#[derive(Serialize, Deserialize)]
struct StopRequest {}

impl Record for StopRequest {}

/// One turn's partition. Its key holds the caller, so nobody else's id can find it.
pub(crate) struct Shelf<'a> {
    db: &'a Db,
    partition: String,
}

impl<'a> Shelf<'a> {
    pub(crate) fn new(db: &'a Db, caller: &Principal, turn: &TurnId) -> Self {
        Self { db, partition: format!("turn#{}#{turn}", caller.key()) }
    }

    pub(crate) fn of(db: &'a Db, request: &TurnRequest) -> Self {
        Self::new(db, request.owner.principal(), &request.id)
    }

    pub(crate) async fn record(&self) -> Result<Option<Stored<TurnRecord>>, DbError> {
        self.db.get(&self.key("turn")).await
    }

    pub(crate) fn put_record(&self, changes: &mut Changes, record: &TurnRecord, expect: Expect) {
        changes.put_until(self.key("turn"), record, expect, record.expires());
    }

    /// Writes the record alone. `false` means that someone else wrote it first.
    pub(crate) async fn save(&self, record: &TurnRecord, expect: Expect) -> Result<bool, DbError> {
        let mut changes = Changes::default();
        self.put_record(&mut changes, record, expect);
        match self.db.commit(changes).await {
            Ok(_) => Ok(true),
            Err(error) if error.is_conflict() => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn journal(&self) -> Result<Vec<Step>, DbError> {
        let steps = self.db.query(Query::new(&self.partition, "step#")).await?;
        Ok(steps.into_iter().map(|step| step.value).collect())
    }

    pub(crate) async fn step(&self, number: usize) -> Result<Option<Entry>, DbError> {
        Ok(self.db.get::<Step>(&self.step_key(number)).await?.map(|step| step.value.entry))
    }

    pub(crate) fn put_step(
        &self,
        changes: &mut Changes,
        record: &TurnRecord,
        number: usize,
        step: &Step,
    ) {
        changes.put_until(self.step_key(number), step, Expect::Absent, record.expires());
    }

    /// The request is an item of its own, so that making it never disturbs the lease.
    pub(crate) async fn request_stop(&self, record: &TurnRecord) -> Result<(), DbError> {
        let mut changes = Changes::default();
        changes.put_until(self.key("stop"), &StopRequest {}, Expect::Anything, record.expires());
        self.db.commit(changes).await.map(drop)
    }

    pub(crate) async fn stop_requested(&self) -> Result<bool, DbError> {
        Ok(self.db.get::<StopRequest>(&self.key("stop")).await?.is_some())
    }

    fn step_key(&self, number: usize) -> Key {
        self.key(&format!("step#{number:06}"))
    }

    fn key(&self, sort: &str) -> Key {
        Key::new(&self.partition, sort)
    }
}
