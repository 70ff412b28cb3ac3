//! Acting on a turn or conversation from outside: looking, stopping and deleting.

use std::time::Duration;

use tokio::sync::mpsc;
use xclaw_core::db::{Changes, DbError};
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
        let (status, ending) = match &record.state {
            State::Ended { session: Some(session), .. }
                if sessions::find(db, caller, *session).await?.is_none() =>
            {
                return Ok(None);
            }
            State::Ended { ending, .. } => (ending.status(), Some(ending.clone())),
            State::Queued => (Status::Queued, None),
            State::Running(_) => (Status::Running, None),
        };
        if self.is_abandoned(&record).await? {
            self.parts.queue.send(&self.job(&record.request)?).await?;
        }
        let (sender, mut receiver) = mpsc::unbounded_channel();
        self.narrate(&record, &Narrator::new(Some(sender))).await?;
        let events = std::iter::from_fn(|| receiver.try_recv().ok()).collect();
        Ok(Some(TurnView { request: record.request, status, events, ending }))
    }

    /// Cancels a queued turn, or asks a running one to stop. Returns whether there was one to stop.
    pub async fn cancel(&self, caller: &Principal, id: &TurnId) -> Result<bool, DbError> {
        let shelf = Shelf::new(&self.parts.db, caller, id);
        loop {
            let Some(mut record) = shelf.record().await? else { return Ok(false) };
            match record.value.state {
                State::Ended { .. } => return Ok(false),
                State::Queued => {
                    let ending = Ending::cancelled(notices::STOPPED);
                    record.value.state = State::Ended { ending, session: None };
                    if shelf.save(&record.value, record.unchanged()).await? {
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

    /// Deletes one of the caller's sessions, and cancels its running turn. Returns whether it existed.
    pub async fn delete_session(&self, caller: &Principal, id: SessionId) -> Result<bool, DbError> {
        let db = &self.parts.db;
        loop {
            let Some(session) = sessions::find(db, caller, id).await? else { return Ok(false) };
            let (owner, conversation) = (&session.value.owner, &session.value.conversation);
            // The head goes first, which fences the running turn. The listing goes last, so that a
            // deletion that was cut short can be seen and repeated.
            let head =
                Head::load(db, owner, conversation).await?.filter(|head| head.value.session == id);
            let mut changes = Changes::default();
            if let Some(head) = &head {
                changes.remove(head);
                if let Some(claim) = &head.value.claim {
                    let shelf = Shelf::new(db, caller, &claim.turn);
                    if let Some(mut record) = shelf.record().await? {
                        let ending = Ending::cancelled(notices::STOPPED);
                        record.value.state = State::Ended { ending, session: Some(id) };
                        shelf.put_record(&mut changes, &record.value, record.unchanged());
                    }
                }
            } else {
                db.purge(&sessions::partition(owner, id)).await?;
                changes.remove(&session);
            }
            match db.commit(changes).await {
                Ok(_) if head.is_none() => return Ok(true),
                Err(error) if !error.is_conflict() => return Err(error),
                Ok(_) | Err(_) => {}
            }
        }
    }

    async fn is_abandoned(&self, record: &TurnRecord) -> Result<bool, DbError> {
        let now = self.parts.db.clock().now();
        let unattended = match record.state {
            State::Queued => now.duration_since(record.created_at).unsigned_abs() > QUEUED_TOO_LONG,
            State::Running(_) => true,
            State::Ended { .. } => false,
        };
        if !unattended {
            return Ok(false);
        }
        let head =
            Head::load(&self.parts.db, &record.request.owner, &record.request.conversation).await?;
        Ok(!head.is_some_and(|head| head.value.is_busy(now)))
    }
}
