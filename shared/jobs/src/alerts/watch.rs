//! Keeping a market's schedule for just as long as it has alerts.

use jiff::SignedDuration;
use xclaw_core::OwnerId;
use xclaw_core::db::Changes;
use xclaw_core::ports::{Function, Schedule, SchedulerError};
use xclaw_core::repo::owners;
use xclaw_finance::Market;

use super::book::{Book, Watcher};
use crate::exchange::{MARKETS, code, timing};
use crate::{JobError, Jobs};

/// A younger schedule may be that of an alert which is about to be stored.
const SETTLED: SignedDuration = SignedDuration::from_mins(5);
const OWNERS_AT_ONCE: usize = 100;

fn name(market: Market) -> String {
    format!("alerts-{}", code(market))
}

impl Jobs {
    pub(super) async fn watch(&self, market: Market) -> Result<(), SchedulerError> {
        let cron = match market {
            Market::Cn => "* 9-11,13-15 * * 1-5",
            Market::Hk | Market::Us => "* 9-16 * * 1-5",
        };
        let schedule = Schedule {
            name: name(market),
            timing: timing(market, cron)?,
            function: Function::PriceAlerts,
            subject: code(market).into(),
        };
        self.0.ports.scheduler.put(&schedule).await
    }

    /// Removes the schedule of a market without alerts. An alert that is stored meanwhile is either
    /// seen by the second look, or followed by a put of its own that comes after the removal.
    pub(super) async fn unwatch(&self, market: Market) -> Result<(), JobError> {
        if !self.is_wanted(market).await? {
            self.0.ports.scheduler.remove(&name(market)).await?;
            if self.is_wanted(market).await? {
                self.watch(market).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn prune_watch(&self, market: Market) -> Result<(), JobError> {
        let now = self.0.db.clock().now();
        let schedules = self.0.ports.scheduler.list(&name(market)).await?;
        if schedules.iter().any(|(_, put_at)| now.duration_since(*put_at) >= SETTLED) {
            self.unwatch(market).await?;
        }
        Ok(())
    }

    async fn is_wanted(&self, market: Market) -> Result<bool, JobError> {
        Ok(Watcher::any(&self.0.db, market).await?)
    }

    /// Rebuilds the index and the schedules from the owners' books, and queues what was left unsent.
    pub(crate) async fn repair_alerts(&self) -> Result<(), JobError> {
        let (db, mut outcome) = (&self.0.db, Ok(()));
        let mut page = owners::list(db, None, OWNERS_AT_ONCE).await?;
        while let Some(last) = page.last() {
            for owner in &page {
                if let Err(error) = self.reindex(owner).await {
                    tracing::warn!(%error, "an owner's alerts could not be indexed");
                }
            }
            page = owners::list(db, Some(last), OWNERS_AT_ONCE).await?;
        }
        for market in MARKETS {
            outcome = outcome.and(self.repair_watch(market).await);
        }
        outcome
    }

    async fn repair_watch(&self, market: Market) -> Result<(), JobError> {
        let visited = self.visit_books(market, None).await;
        if self.is_wanted(market).await? {
            self.watch(market).await?;
        }
        visited
    }

    async fn reindex(&self, owner: &OwnerId) -> Result<(), JobError> {
        let db = &self.0.db;
        let Some(book) = Book::load(db, owner).await? else { return Ok(()) };
        for market in MARKETS.into_iter().filter(|market| book.value.needs(*market)) {
            if !matches!(db.get::<Watcher>(&Watcher::key(market, owner)).await, Ok(Some(_))) {
                let mut changes = Changes::default();
                Watcher::enter(&mut changes, market, owner);
                db.commit(changes).await?;
            }
        }
        Ok(())
    }
}
