//! A row once it is understood, and what is noticed on the way.

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use xclaw_finance::Currency;
use xclaw_finance::ledger::{Asset, Event};

use super::Fault;

const MOST_WARNINGS: usize = 20;

pub(super) struct Record {
    pub row: usize,
    pub date: Date,
    pub time: Option<Time>,
    pub name: Option<String>,
    pub effect: Effect,
    pub balance: Option<Balance>,
}

/// The account's cash around one row.
#[derive(Clone, Copy)]
pub(super) struct Balance {
    pub currency: Currency,
    pub before: Decimal,
    pub after: Decimal,
}

pub(super) enum Effect {
    Holding(Asset, Event),
    Cash(Currency, Decimal),
    PassedOver(&'static str),
    Payment(Payment),
    /// A new issue's shares, with their cost if the row gives it.
    Arrival {
        asset: Asset,
        shares: Decimal,
        cost: Option<Decimal>,
    },
}

/// Money paid for a new issue.
pub(super) struct Payment {
    pub code: String,
    pub shares: Option<Decimal>,
    pub paid: Decimal,
}

#[derive(Default)]
pub(super) struct Findings {
    pub faults: Vec<Fault>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub(super) fn fault(&mut self, row: usize, why: impl Into<String>) {
        self.faults.push(Fault { row, why: why.into() });
    }

    pub(super) fn warn(&mut self, warning: impl AsRef<str>) {
        let warning = warning.as_ref();
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.iter().any(|old| old == warning) {
            self.warnings.push(warning.into());
        }
    }
}
