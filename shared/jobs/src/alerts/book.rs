//! An owner's alerts, and each market's index of the owners who have some there.

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::{Area, OwnerId};
use xclaw_finance::{Market, Symbol};
use xclaw_market::Listing;

use super::rule::{Condition, Latch};
use crate::exchange::code;
use crate::push::{Destination, Push};

pub(super) const MOST: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Alert {
    pub id: u32,
    pub listing: Listing,
    pub condition: Condition,
    pub cool_down_minutes: u16,
    pub to: Destination,
    /// A level is in this day's prices. Later ex-dates have yet to be applied and told of.
    pub basis: Date,
    pub latch: Latch,
    pub created_at: Timestamp,
}

/// A holding's adjusted cost, kept because working it out reads the whole ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cost {
    pub symbol: Symbol,
    /// A hash of the position and the ex-dates that it came from.
    pub of: String,
    pub value: Option<Decimal>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Book {
    pub last_id: u32,
    pub alerts: Vec<Alert>,
    pub costs: Vec<Cost>,
    /// Written with the change that caused them, and taken out once they are in the queue.
    pub unsent: Vec<(Market, Push)>,
}

impl Record for Book {}

impl Book {
    pub(super) async fn load(db: &Db, owner: &OwnerId) -> Result<Option<Stored<Self>>, DbError> {
        db.get(&Self::key(owner)).await
    }

    pub(super) fn key(owner: &OwnerId) -> Key {
        Key::new(owner.area(Area::Alerts), "book")
    }

    pub(super) fn watching(&self, market: Market) -> impl Iterator<Item = &Alert> {
        self.alerts.iter().filter(move |alert| alert.listing.symbol.market() == market)
    }

    pub(super) fn needs(&self, market: Market) -> bool {
        self.watching(market).next().is_some() || self.unsent.iter().any(|(of, _)| *of == market)
    }
}

/// An entry of the index. Every new alert writes it again, so one that was read before a book
/// without alerts can be removed on condition that it is unchanged.
#[derive(Serialize, Deserialize)]
pub(super) struct Watcher {
    pub owner: OwnerId,
}

impl Record for Watcher {}

impl Watcher {
    pub(super) fn key(market: Market, owner: &OwnerId) -> Key {
        Key::new(partition(market), owner.key())
    }

    pub(super) fn enter(changes: &mut Changes, market: Market, owner: &OwnerId) {
        changes.put(Self::key(market, owner), &Self { owner: owner.clone() }, Expect::Anything);
    }

    pub(super) async fn list(db: &Db, market: Market) -> Result<Vec<Stored<Self>>, DbError> {
        db.query_readable(Query::new(partition(market), "")).await
    }

    pub(super) async fn any(db: &Db, market: Market) -> Result<bool, DbError> {
        Ok(!db.is_empty(&partition(market)).await?)
    }
}

fn partition(market: Market) -> String {
    format!("alerts#{}", code(market))
}
