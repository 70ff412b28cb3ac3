//! One call's scores. They are only ever added to.

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;

use super::HORIZONS;
use super::totals::Scope;
use super::trade::{Follower, NotYet, Outcome, Tape};
use crate::call::{Action, Call};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Score {
    /// The verdict's first, then each other action that a strategy voted for.
    pub stances: Vec<Stance>,
}

impl Record for Score {}

#[derive(Serialize, Deserialize)]
pub(super) struct Stance {
    pub action: Action,
    /// Whose stance it is. From its first mark on, only those for which it counts.
    pub scopes: Vec<Scope>,
    /// In the order of [`HORIZONS`].
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub outcome: Outcome,
    /// The index's change between the same two opens.
    pub index_pct: Option<Decimal>,
    /// What buying would have gained, whatever the call said.
    pub buying_pct: Option<Decimal>,
}

impl Score {
    pub(super) fn blank(call: &Call) -> Self {
        let verdict = [Scope::All, Scope::Mode(call.mode)].map(|scope| (call.action, scope));
        let votes = call.votes.iter().map(|it| (it.action, Scope::Strategy(it.strategy.clone())));
        let mut stances = Vec::<Stance>::new();
        for (action, scope) in verdict.into_iter().chain(votes) {
            match stances.iter_mut().find(|stance| stance.action == action) {
                Some(stance) => stance.scopes.push(scope),
                None => stances.push(Stance { action, scopes: vec![scope], marks: Vec::new() }),
            }
        }
        Self { stances }
    }
}

impl Stance {
    /// Adds the marks that can be given. Returns the day that the next one waits for, if any.
    pub(super) fn advance(
        &mut self,
        mark: impl Fn(Action, usize) -> Result<Mark, NotYet>,
    ) -> Option<Date> {
        for days in HORIZONS.into_iter().skip(self.marks.len()) {
            match mark(self.action, days) {
                Ok(mark) => self.marks.push(mark),
                Err(NotYet(day)) => return Some(day),
            }
        }
        None
    }
}

impl Mark {
    pub(super) fn bare(outcome: Outcome) -> Self {
        Self { outcome, index_pct: None, buying_pct: None }
    }

    pub(super) fn of(
        follower: &Follower,
        index: Option<&Tape>,
        action: Action,
        days: usize,
    ) -> Result<Self, NotYet> {
        let outcome = follower.follow(action, days)?;
        let Outcome::Scored(trade) = outcome else { return Ok(Self::bare(outcome)) };
        let buying_pct = match follower.follow(Action::Buy, days)? {
            Outcome::Scored(bought) => Some(bought.gain_pct),
            _ => None,
        };
        let index_pct = index.and_then(|it| it.change(trade.entry_date, trade.exit_date));
        Ok(Self { outcome, index_pct, buying_pct })
    }

    /// Over doing the same with the index.
    pub(super) fn excess_pct(&self, action: Action) -> Option<Decimal> {
        let (Outcome::Scored(trade), Some(index)) = (self.outcome, self.index_pct) else {
            return None;
        };
        Some(trade.gain_pct - if action == Action::Sell { -index } else { index })
    }
}
