//! Acting on a turn or conversation from outside: looking, stopping and deleting.

use std::time::Duration;

use tokio::sync::mpsc;
use xclaw_core::db::{Changes, DbError, Stored};
use xclaw_core::repo::sessions::{self, SessionId};
use xclaw_core::{OwnerId, Principal};

use super::{Engine, TurnError};
use crate::event::{Event, Narrator};
use crate::notices;
use crate::turn::{self, Ending, Head, Shelf, State, Status, TurnId, TurnRecord, TurnRequest};

/// A turn that is still queued after this long may have lost its message to a failed send.
const QUEUED_TOO_LONG: Duration = Duration::from_secs(20);

/// A turn as someone polling it sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TurnView {
    pub request: TurnRequest,
    pub status: Status,
    pub events: Vec<Event>,
    pub ending: Option<Ending>,
}

impl Engine {
    /// One of the caller's turns. Looking at one that nobody is working on queues it again.
    pub async fn poll(
        &self,
        caller: &Principal,
        id: &TurnId,
    ) -> Result<Option<TurnView>, TurnError> {
        let db = &self.parts.db;
        let Some(record) = Shelf::new(db, caller, id).record().await? else { return Ok(None) };
        let record = record.value;
        let status = match &record.state {
            State::Erased => return Ok(None),
            State::Ended(ending) => ending.status(),
            State::Queued => Status::Queued,
            State::Running(_) => Status::Running,
        };
        if self.is_abandoned(&record).await? {
            self.parts.queue.send(&self.job(&record.request)?).await?;
        }
        let (sender, mut receiver) = mpsc::unbounded_channel();
        self.narrate(&record, &Narrator::new(Some(sender))).await?;
        let events = std::iter::from_fn(|| receiver.try_recv().ok()).collect();
        Ok(Some(TurnView { ending: record.ending(), request: record.request, status, events }))
    }

    /// What one of the caller's turns was asked, if it has been taken on.
    pub async fn request(
        &self,
        caller: &Principal,
        id: &TurnId,
    ) -> Result<Option<TurnRequest>, DbError> {
        let record = Shelf::new(&self.parts.db, caller, id).record().await?;
        Ok(record.map(|record| record.value.request))
    }

    /// Cancels a queued turn, or asks a running one to stop. Returns whether there was one to stop.
    pub async fn cancel(&self, caller: &Principal, id: &TurnId) -> Result<bool, DbError> {
        let shelf = Shelf::new(&self.parts.db, caller, id);
        loop {
            let Some(record) = shelf.record().await? else { return Ok(false) };
            match record.value.state {
                State::Ended(_) | State::Erased => return Ok(false),
                State::Queued => {
                    let state = State::Ended(Ending::cancelled(notices::STOPPED));
                    let mut changes = Changes::default();
                    shelf.put_record(
                        &mut changes,
                        &TurnRecord { state, ..record.value.clone() },
                        Some(&record),
                    );
                    if self.parts.db.try_commit(changes).await? {
                        return Ok(true);
                    }
                }
                State::Running(_) => {
                    shelf.request_stop(&record.value).await?;
                    let request = &record.value.request;
                    self.slots
                        .of(turn::group(&request.owner, &request.conversation))
                        .nudge
                        .notify_one();
                    return Ok(true);
                }
            }
        }
    }

    /// Asks whichever turn has the conversation to stop. Returns whether there was one.
    pub async fn stop(&self, owner: &OwnerId, conversation: &str) -> Result<bool, DbError> {
        match Head::load(&self.parts.db, owner, conversation)
            .await?
            .and_then(|head| head.value.claim)
        {
            Some(claim) => self.cancel(owner.principal(), &claim.turn).await,
            None => Ok(false),
        }
    }

    /// Deletes one of the caller's sessions, with its waiting, running and finished turns. Returns
    /// whether it existed.
    pub async fn delete_session(&self, caller: &Principal, id: SessionId) -> Result<bool, DbError> {
        let db = &self.parts.db;
        loop {
            let Some(session) = sessions::find(db, caller, id).await? else { return Ok(false) };
            let (owner, conversation) = (&session.value.owner, &session.value.conversation);
            let head = Head::load(db, owner, conversation).await?;
            if let Some(head) = head.filter(|head| head.value.session == id) {
                self.close(&head, Shelf::records(db, owner, conversation).await?).await?;
                continue;
            }
            // The listing goes last, so that a deletion that was cut short can be seen and repeated.
            db.purge(&sessions::partition(owner, id)).await?;
            let mut changes = Changes::default();
            changes.remove(&session);
            if db.try_commit(changes).await? {
                return Ok(true);
            }
        }
    }

    /// Erases `turns` and removes `head`, unless one of them has changed since it was read.
    async fn close(
        &self,
        head: &Stored<Head>,
        mut turns: Vec<Stored<TurnRecord>>,
    ) -> Result<(), DbError> {
        let db = &self.parts.db;
        // Waiting turns go first, or one would open the conversation again. The running one goes
        // last and with the head, which fences it.
        turns.sort_by_key(|turn| match turn.value.state {
            State::Queued => 0,
            State::Ended(_) | State::Erased => 1,
            State::Running(_) => 2,
        });
        let mut last = Changes::default();
        last.remove(head);
        for turn in &turns {
            let (shelf, mut erased) = (Shelf::of(db, &turn.value.request), turn.value.clone());
            erased.erase();
            let mut changes = match turn.value.state {
                State::Running(_) => std::mem::take(&mut last),
                _ => Changes::default(),
            };
            shelf.put_record(&mut changes, &erased, Some(turn));
            if !db.try_commit(changes).await? {
                return Ok(());
            }
            db.remove_all(&shelf.journal().await?).await?;
        }
        if !last.is_empty() {
            db.try_commit(last).await?;
        }
        Ok(())
    }

    async fn is_abandoned(&self, record: &TurnRecord) -> Result<bool, DbError> {
        let now = self.parts.db.clock().now();
        let unattended = match record.state {
            State::Queued => now.duration_since(record.created_at).unsigned_abs() > QUEUED_TOO_LONG,
            State::Running(_) => true,
            State::Ended(_) | State::Erased => false,
        };
        if !unattended {
            return Ok(false);
        }
        let head =
            Head::load(&self.parts.db, &record.request.owner, &record.request.conversation).await?;
        Ok(!head.is_some_and(|head| head.value.is_busy(now)))
    }
}
