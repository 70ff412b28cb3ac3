//! Running totals, and the places that keep a stock and day from counting twice in them.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;
use xclaw_core::settings::AnalysisMode;

use super::HORIZONS;
use super::score::Mark;
use super::trade::Outcome;
use crate::call::Action;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    All,
    Mode(AnalysisMode),
    Strategy(String),
}

/// One for each horizon.
pub(super) type Rows = [Row; HORIZONS.len()];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub scopes: Vec<(Scope, Rows)>,
}

impl Record for Totals {}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Row {
    pub calls: Sample,
    pub excess: Sample,
    pub buying: Sample,
    pub no_view: u32,
    pub untradable: u32,
    pub unpriced: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Sample {
    pub count: u32,
    pub hits: u32,
    pub sum_pct: Decimal,
}

impl Sample {
    fn add(&mut self, gain_pct: Option<Decimal>) {
        if let Some(gain) = gain_pct {
            self.count += 1;
            self.hits += u32::from(gain > Decimal::ZERO);
            self.sum_pct = self.sum_pct.saturating_add(gain);
        }
    }
}

impl Totals {
    pub(super) fn of(&self, scope: &Scope) -> Rows {
        self.scopes.iter().find(|(it, _)| it == scope).map(|(_, rows)| *rows).unwrap_or_default()
    }

    /// `horizon` is a position in [`HORIZONS`].
    pub(super) fn add(&mut self, scope: &Scope, horizon: usize, action: Action, mark: &Mark) {
        let at = self.scopes.iter().position(|(it, _)| it == scope).unwrap_or_else(|| {
            self.scopes.push((scope.clone(), Rows::default()));
            self.scopes.len() - 1
        });
        let row = &mut self.scopes[at].1[horizon];
        match mark.outcome {
            Outcome::Scored(trade) => row.calls.add(Some(trade.gain_pct)),
            Outcome::NoView => row.no_view += 1,
            Outcome::Untradable => row.untradable += 1,
            Outcome::Unpriced => row.unpriced += 1,
        }
        row.excess.add(mark.excess_pct(action));
        row.buying.add(mark.buying_pct);
    }
}

/// The scopes in which one stock and day has counted: among the scored, or among the rest.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Places {
    scored: Vec<Scope>,
    others: Vec<Scope>,
}

impl Record for Places {}

impl Places {
    /// Whether the place was free.
    pub(super) fn take(&mut self, scope: &Scope, outcome: Outcome) -> bool {
        let scored = matches!(outcome, Outcome::Scored(_));
        let taken = if scored { &mut self.scored } else { &mut self.others };
        let free = !taken.contains(scope);
        taken.extend(free.then(|| scope.clone()));
        free
    }
}
