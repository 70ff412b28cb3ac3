//! What is stored of one turn: its record, its journal, its place in line and a request to stop.

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::{OwnerId, Principal, id};

use super::{State, TurnId, TurnRecord, TurnRequest};
use crate::machine::Entry;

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

/// A turn's place among those that wait for one conversation.
#[derive(Serialize, Deserialize)]
struct Place {
    turn: TurnId,
}

impl Record for Place {}

/// An owner's turns share a partition. Its key holds the caller, so nobody else's id can find them.
pub(crate) struct Shelf<'a> {
    db: &'a Db,
    partition: String,
    turn: TurnId,
}

impl<'a> Shelf<'a> {
    pub(crate) fn new(db: &'a Db, caller: &Principal, turn: &TurnId) -> Self {
        Self { db, partition: partition(caller, turn.start()), turn: turn.clone() }
    }

    pub(crate) fn of(db: &'a Db, request: &TurnRequest) -> Self {
        Self::new(db, request.owner.principal(), &request.id)
    }

    /// The turn that has waited longest for a conversation.
    pub(crate) async fn first_in_line(
        db: &Db,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<Option<TurnId>, DbError> {
        let line = Query::new(partition(owner.principal(), &owner.short_key()), line(conversation));
        Ok(db.query::<Place>(Query { limit: 1, ..line }).await?.pop().map(|place| place.value.turn))
    }

    /// The records of a conversation's turns that have not expired or been erased.
    pub(crate) async fn records(
        db: &Db,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<Vec<Stored<TurnRecord>>, DbError> {
        let mut records = Self::all_records(db, owner).await?;
        records.retain(|Stored { value: TurnRecord { request, state, .. }, .. }| {
            request.owner == *owner
                && request.conversation == conversation
                && !matches!(state, State::Erased)
        });
        Ok(records)
    }

    pub(crate) async fn all_records(
        db: &Db,
        owner: &OwnerId,
    ) -> Result<Vec<Stored<TurnRecord>>, DbError> {
        db.query(Query::new(partition(owner.principal(), &owner.short_key()), "turn#")).await
    }

    pub(crate) async fn purge_all_but_records(db: &Db, owner: &OwnerId) -> Result<(), DbError> {
        let partition = partition(owner.principal(), &owner.short_key());
        db.purge_except(&partition, |sort| sort.starts_with("turn#")).await
    }

    pub(crate) async fn record(&self) -> Result<Option<Stored<TurnRecord>>, DbError> {
        self.db.get(&self.key("turn")).await
    }

    /// Writes `record` over `old`, and keeps the turn in line exactly while it is queued.
    pub(crate) fn put_record(
        &self,
        changes: &mut Changes,
        record: &TurnRecord,
        old: Option<&Stored<TurnRecord>>,
    ) {
        let expect = old.map_or(Expect::Absent, Stored::unchanged);
        changes.put_until(self.key("turn"), record, expect, record.expires());
        let (time, arrival, turn) =
            (record.created_at.as_nanosecond(), record.arrival, self.turn.clone());
        let conversation = &old.map_or(record, |old| &old.value).request.conversation;
        let place = format!("{}{time:020}#{arrival:020}#{turn}", line(conversation));
        let place = Key::new(&self.partition, place);
        if matches!(record.state, State::Queued) {
            changes.put_until(place, &Place { turn }, Expect::Anything, record.expires());
        } else if old.is_some_and(|old| matches!(old.value.state, State::Queued)) {
            changes.delete(place, Expect::Anything);
        }
    }

    /// Writes the record of a running turn, in a transaction that its lease fences.
    pub(crate) fn put_fenced_record(&self, changes: &mut Changes, record: &TurnRecord) {
        changes.put_until(self.key("turn"), record, Expect::Anything, record.expires());
    }

    pub(crate) async fn journal(&self) -> Result<Vec<Stored<Step>>, DbError> {
        self.db.query(Query::new(&self.partition, self.key("step").sort)).await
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
        Key::new(&self.partition, format!("step#{}#{number:06}", self.turn))
    }

    fn key(&self, kind: &str) -> Key {
        Key::new(&self.partition, format!("{kind}#{}", self.turn))
    }
}

fn partition(caller: &Principal, id_start: &str) -> String {
    format!("turns#{}#{id_start}", caller.key())
}

fn line(conversation: &str) -> String {
    format!("line#{}#", id::digest(&[conversation]))
}
