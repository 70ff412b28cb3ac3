//! Taking a turn on: budgets, the stored record and the queue.

use xclaw_core::db::{Changes, DbError};
use xclaw_core::ports::{Outgoing, QueueError};
use xclaw_core::repo::owners;
use xclaw_core::{OwnerId, trace};

use super::{Engine, TurnError};
use crate::allowance::Allowance;
use crate::event::Narrator;
use crate::turn::{self, Ending, Job, Shelf, State, TurnRecord, TurnRequest};

impl Engine {
    /// Gives a turn its place in its conversation's line, where it can be polled, without running it.
    /// Returns whether it has already ended.
    pub async fn accept(&self, request: &TurnRequest) -> Result<bool, TurnError> {
        let record = TurnRecord::new(request, self.parts.db.clock().now());
        let shelf = Shelf::of(&self.parts.db, request);
        loop {
            let (stored, allowance) =
                tokio::try_join!(shelf.record(), self.allowance(&request.owner))?;
            if stored.is_some() {
                return Ok(self
                    .retell(request, stored.as_ref(), &Narrator::default())
                    .await?
                    .is_some());
            }
            allowance.check(request)?;
            if self.create(&record).await? {
                return Ok(false);
            }
        }
    }

    /// Stores a turn and queues it. Once this returns, the turn will be answered.
    pub async fn submit(&self, request: &TurnRequest) -> Result<(), TurnError> {
        if !self.accept(request).await? {
            self.parts.queue.send(&self.job(request)?).await?;
            trace::current_or(&request.id).in_scope(|| tracing::info!("turn queued"));
        }
        Ok(())
    }

    /// Settles a turn with a reply that needs neither the model nor the conversation, and so does
    /// not wait for either. A duplicate gets the first reply, and its `reply` is never awaited.
    pub async fn answer(
        &self,
        request: &TurnRequest,
        reply: impl Future<Output = Result<Ending, TurnError>>,
    ) -> Result<Ending, TurnError> {
        let (shelf, silent) = (Shelf::of(&self.parts.db, request), Narrator::default());
        let mut stored = shelf.record().await?;
        if let Some(ending) = self.retell(request, stored.as_ref(), &silent).await? {
            return Ok(ending);
        }
        let ending = reply.await?;
        let state = State::Ended(ending.clone());
        let record = TurnRecord { state, ..TurnRecord::new(request, self.parts.db.clock().now()) };
        if stored.is_none() && !self.create(&record).await? {
            stored = shelf.record().await?;
        }
        Ok(self.retell(request, stored.as_ref(), &silent).await?.unwrap_or(ending))
    }

    /// Like [`Self::answer`], for a reply that comes with writes. They land with the turn's record,
    /// and so once. `reply` is called again whenever they conflict.
    pub async fn answer_with_changes<F>(
        &self,
        request: &TurnRequest,
        reply: impl Fn() -> F,
    ) -> Result<Ending, TurnError>
    where
        F: Future<Output = Result<(Ending, Changes), DbError>>,
    {
        let (db, silent) = (&self.parts.db, Narrator::default());
        let shelf = Shelf::of(db, request);
        // On its own, because `reply` may register the same owner, and a transaction names an item once.
        let mut listing = Changes::default();
        owners::ensure_registered(db, &mut listing, &request.owner).await?;
        if !listing.is_empty() {
            db.commit(listing).await?;
        }
        loop {
            let stored = shelf.record().await?;
            if let Some(ending) = self.retell(request, stored.as_ref(), &silent).await? {
                return Ok(ending);
            }
            let (ending, mut changes) = reply().await?;
            let state = State::Ended(ending.clone());
            let record = TurnRecord { state, ..TurnRecord::new(request, db.clock().now()) };
            shelf.put_record(&mut changes, &record, stored.as_ref());
            if db.try_commit(changes).await? {
                return Ok(ending);
            }
        }
    }

    /// Stores a new record outside any lease. `false` means that a duplicate got there first.
    async fn create(&self, record: &TurnRecord) -> Result<bool, DbError> {
        let (db, request) = (&self.parts.db, &record.request);
        let mut changes = Changes::default();
        Shelf::of(db, request).put_record(&mut changes, record, None);
        owners::ensure_registered(db, &mut changes, &request.owner).await?;
        db.try_commit(changes).await
    }

    pub(super) fn job(&self, request: &TurnRequest) -> Result<Outgoing, QueueError> {
        let job = Job::Turn { caller: request.owner.principal().clone(), turn: request.id.clone() };
        // The turn's record is what stops it running twice. This only thins out the copies that
        // polling sends, while letting a later one through.
        let minute = self.parts.db.clock().now().as_second() / 60;
        Ok(Outgoing {
            group: turn::group(&request.owner, &request.conversation),
            dedup: format!("{}-{minute}", request.id),
            body: serde_json::to_string(&job)
                .map_err(|error| QueueError::Invalid(error.to_string()))?,
        })
    }

    pub(super) async fn allowance(&self, owner: &OwnerId) -> Result<Allowance, DbError> {
        Allowance::read(&self.parts.db, &self.parts.settings, &self.parts.timezone, owner).await
    }
}
