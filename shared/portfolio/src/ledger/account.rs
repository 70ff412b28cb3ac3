//! The snapshot: everything that follows from the ledger, in one record.

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::OwnerId;
use xclaw_core::db::{Db, DbError, Record};
use xclaw_finance::ledger::{Asset, Position};
use xclaw_finance::{Currency, Market};

use super::records::Shelf;
use super::{Fact, Rate, Setting};

/// Its size follows the number of assets, and not that of entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Every asset with an entry, sold out or not.
    pub holdings: Vec<Holding>,
    /// Only the currencies whose balance the owner has given.
    pub cash: Vec<Cash>,
    rates: Vec<Rate>,
    /// Ids are never used twice, so that a repeated undo cannot hit another batch.
    pub(super) last_batch: u64,
}

impl Record for Account {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub asset: Asset,
    pub name: Option<String>,
    pub position: Position,
    /// The latest time on the position's last date.
    pub(super) last_time: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cash {
    pub currency: Currency,
    pub balance: Decimal,
    /// When the owner last gave the balance.
    pub since: Date,
}

/// One read, however long the ledger is.
pub async fn account(db: &Db, owner: &OwnerId) -> Result<Account, DbError> {
    Ok(Shelf::new(db, owner).account().await?.0)
}

impl Account {
    pub fn holding(&self, asset: &Asset) -> Option<&Holding> {
        self.holdings.iter().find(|holding| holding.asset == *asset)
    }

    pub fn rate(&self, market: Market) -> Option<Rate> {
        self.rates.iter().find(|rate| rate.market == market).copied()
    }

    pub(super) fn forget_cash_and_rates(&mut self) {
        self.cash.clear();
        self.rates.clear();
    }

    /// Facts must come in the order of booking.
    pub(super) fn follow_cash_and_rates(&mut self, fact: &Fact) {
        let (currency, flow) = match *fact {
            Fact::Entry(ref entry) => (entry.asset.currency(), entry.event.cash_flow()),
            Fact::Movement { currency, amount, .. } => (currency, amount),
            Fact::Setting(Setting::Balance { date, currency, amount }) => {
                self.cash.retain(|cash| cash.currency != currency);
                return self.cash.push(Cash { currency, balance: amount, since: date });
            }
            Fact::Setting(Setting::Commission { rate, .. }) => {
                self.rates.retain(|earlier| earlier.market != rate.market);
                let charges = !(rate.rate.is_zero() && rate.minimum.is_zero());
                return self.rates.extend(charges.then_some(rate));
            }
        };
        // The balance that the owner gave already had the earlier days in it.
        let moved = |cash: &&mut Cash| cash.currency == currency && cash.since <= fact.date();
        if let Some(cash) = self.cash.iter_mut().find(moved) {
            cash.balance += flow;
        }
    }
}
