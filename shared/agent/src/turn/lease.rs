//! A conversation's head record, and the lease in it that lets one turn write at a time.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::sessions::SessionId;
use xclaw_core::{OwnerId, id};

use super::TurnId;
use crate::plan::Plan;

const LASTS: Duration = Duration::from_secs(15);
const RENEWED_AFTER: Duration = Duration::from_secs(4);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    pub session: SessionId,
    /// The id of the newest message in the history.
    pub last_message: u64,
    /// Context blocks up to this place were summarised or reset.
    pub context_after: u64,
    /// Stays set after a crash, so that whoever comes next finishes that turn first.
    pub claim: Option<Claim>,
    /// The newest notes that the model has not seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Plan::is_empty")]
    pub plan: Plan,
    /// When the newest message was added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    /// The id of the newest message that a schedule or a push brought.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_unprompted: Option<u64>,
}

impl Record for Head {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub turn: TurnId,
    pub until: Timestamp,
    /// The length of the turn's journal.
    pub steps: usize,
}

impl Head {
    pub(crate) const PREFIX: &str = "conversation#";

    pub(crate) fn new(session: SessionId) -> Self {
        let (last_message, context_after, claim, notes, plan) = <_>::default();
        let (updated_at, last_unprompted) = (None, None);
        Self {
            session,
            last_message,
            context_after,
            claim,
            notes,
            plan,
            updated_at,
            last_unprompted,
        }
    }

    pub(crate) fn key(owner: &OwnerId, conversation: &str) -> Key {
        Key::new(owner.partition(), format!("{}{}", Self::PREFIX, id::digest(&[conversation])))
    }

    pub(crate) async fn load(
        db: &Db,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<Option<Stored<Self>>, DbError> {
        db.get(&Self::key(owner, conversation)).await
    }

    pub(crate) fn is_busy(&self, now: Timestamp) -> bool {
        self.claim.as_ref().is_some_and(|claim| claim.until > now)
    }
}

#[derive(Debug)]
pub(crate) enum LeaseError {
    /// Someone else has the conversation now, or it was deleted.
    Lost,
    /// The lease holds, but another item's expectation failed.
    Conflict,
    Db(DbError),
}

/// The right to write a conversation. Every commit rewrites the head on condition that nobody else
/// has, so a holder that was taken for dead cannot write again, whatever its clock says.
pub(crate) struct Lease<'a> {
    db: &'a Db,
    key: Key,
    expect: Expect,
    turn: TurnId,
    renewed: Instant,
    /// Saved with the next commit.
    pub head: Head,
    /// The length of the journal, saved likewise.
    pub steps: usize,
}

impl<'a> Lease<'a> {
    /// It is held from the first [`Self::commit`] that succeeds. `expect` is what was read of `head`.
    pub(crate) fn new(db: &'a Db, key: Key, head: Head, expect: Expect, turn: TurnId) -> Self {
        let steps =
            head.claim.as_ref().filter(|claim| claim.turn == turn).map_or(0, |claim| claim.steps);
        Self { db, key, expect, turn, renewed: Instant::now(), head, steps }
    }

    /// Commits `changes`, and renews the lease.
    pub(crate) async fn commit(&mut self, changes: Changes) -> Result<(), LeaseError> {
        self.claim(self.db.clock().after(LASTS));
        self.write(changes).await
    }

    pub(crate) async fn renew_if_due(&mut self) -> Result<(), LeaseError> {
        if self.renewed.elapsed() < RENEWED_AFTER {
            Ok(())
        } else {
            self.commit(Changes::default()).await
        }
    }

    /// Lets anyone take the unfinished turn over at once.
    pub(crate) async fn hand_over(&mut self, changes: Changes) -> Result<(), LeaseError> {
        self.claim(Timestamp::UNIX_EPOCH);
        self.write(changes).await
    }

    /// Commits a turn's last changes, and frees the conversation.
    pub(crate) async fn release(&mut self, changes: Changes) -> Result<(), LeaseError> {
        self.head.claim = None;
        self.write(changes).await
    }

    fn claim(&mut self, until: Timestamp) {
        self.head.claim = Some(Claim { turn: self.turn.clone(), until, steps: self.steps });
    }

    async fn write(&mut self, mut changes: Changes) -> Result<(), LeaseError> {
        changes.put(self.key.clone(), &self.head, self.expect);
        match self.db.commit(changes).await {
            Ok(revision) => {
                self.expect = Expect::Revision(revision);
                self.renewed = Instant::now();
                Ok(())
            }
            Err(error) if error.is_conflict() => {
                let head = self.db.get::<Head>(&self.key).await.map_err(LeaseError::Db)?;
                let ours = head.is_some_and(|head| head.unchanged() == self.expect);
                Err(if ours { LeaseError::Conflict } else { LeaseError::Lost })
            }
            Err(error) => Err(LeaseError::Db(error)),
        }
    }
}
