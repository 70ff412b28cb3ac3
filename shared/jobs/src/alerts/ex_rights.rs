//! Fetching what ex-dates mean for an alert: the bars' past, the holder's cost and their entry.

use std::time::Duration;

use rust_decimal::{Decimal, dec};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::{OwnerId, id};
use xclaw_finance::ledger::{Asset, Entry};
use xclaw_finance::{Quote, Symbol};
use xclaw_market::BarsRequest;
use xclaw_market::research::Distribution;
use xclaw_portfolio::ledger::{self, Account, Fact};

use super::book::Cost;
use super::cost;
use super::day::{Past, Step};
use crate::Jobs;

/// About two and a half years, which is one page at every source.
const BARS: usize = 600;
const A_DAY: Duration = Duration::from_secs(24 * 3600);
const RETRY: Duration = Duration::from_secs(5 * 60);

impl Record for Past {}

impl Jobs {
    /// Bars are fetched once a day for each security, whoever watches it. What cannot be had by
    /// `deadline` is left for the next check.
    pub(super) async fn past(&self, quote: &Quote, deadline: tokio::time::Instant) -> Past {
        let (db, market, symbol) = (&self.0.db, &self.0.market, &quote.symbol);
        let date = symbol.market().date_at(quote.as_of);
        let key = Key::new(format!("alert-bars#{symbol}"), date.to_string());
        if let Ok(Some(kept)) = db.get::<Past>(&key).await {
            return kept.value;
        }
        // An index has no ex-dates.
        let unknown = Past { complete: symbol.is_index(), ..Past::default() };
        if tokio::time::Instant::now() >= deadline {
            return unknown;
        }
        let request = BarsRequest { warm_up: BARS, proportional: true, ..BarsRequest::default() };
        let history = tokio::time::timeout_at(deadline, market.history(symbol, request)).await;
        let Ok(Ok(history)) = history else { return unknown };
        let closes: Vec<_> = history.bars.iter().map(|bar| bar.close).collect();
        let traded = history.raw_closes.as_ref().filter(|_| !symbol.is_index());
        let past = match traded {
            Some(closes) => Past::read(market.calendar(), quote, &history.bars, closes),
            // A file of bars is adjusted already, so only its volumes are of use.
            None => {
                let quote = Quote { prev_close: None, ..quote.clone() };
                let past = Past::read(market.calendar(), &quote, &history.bars, &closes);
                Past { volume_a_minute: past.volume_a_minute, ..unknown }
            }
        };
        let mut changes = Changes::default();
        let expires = db.clock().after(if past.complete { A_DAY } else { RETRY });
        changes.put_until(key, &past, Expect::Anything, expires);
        if let Err(error) = db.commit(changes).await {
            tracing::warn!(%error, "a security's ex-dates were not kept");
        }
        past
    }

    /// `kept` spares the ledger's entries while neither the position nor the ex-dates have changed.
    pub(super) async fn cost(
        &self,
        (owner, account): (&OwnerId, &Account),
        symbol: &Symbol,
        past: &Past,
        kept: &mut Vec<Cost>,
    ) -> Result<Option<Decimal>, DbError> {
        let holding = account.holding(&Asset::Listed(symbol.clone()));
        let Some(holding) = holding.filter(|it| !it.position.shares().is_zero()) else {
            return Ok(None);
        };
        let of = id::digest(&[&format!("{:?}{:?}", holding.position, past.steps)]);
        if let Some(cost) = kept.iter().find(|cost| cost.symbol == *symbol && cost.of == of) {
            return Ok(cost.value);
        }
        // Without the bars, a cost from before an earlier ex-date would look like a loss.
        if !past.complete && past.steps.is_empty() {
            let known = kept.iter().find(|cost| cost.symbol == *symbol).and_then(|it| it.value);
            return Ok(holding.position.average_cost().map(|it| it.min(known.unwrap_or(it))));
        }
        let value = cost::adjusted(&self.entries(owner, symbol).await?, &past.steps);
        kept.retain(|cost| cost.symbol != *symbol);
        kept.push(Cost { symbol: symbol.clone(), of, value });
        Ok(value)
    }

    pub(super) async fn entries(
        &self,
        owner: &OwnerId,
        symbol: &Symbol,
    ) -> Result<Vec<Entry>, DbError> {
        let asset = Asset::Listed(symbol.clone());
        let rows = ledger::history(&self.0.db, owner, Some(&asset), 0..usize::MAX).await?;
        let entry = |row: ledger::Past| match row.fact {
            Fact::Entry(entry) => Some(entry),
            _ => None,
        };
        let mut entries: Vec<_> = rows.into_iter().rev().filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.date);
        Ok(entries)
    }

    /// The company's plan, if a source has one that accounts for the step.
    pub(super) async fn plan(&self, symbol: &Symbol, step: &Step) -> Option<Distribution> {
        let plans = self.0.market.distributions(symbol).await;
        plans.into_iter().find(|plan| {
            let cash = plan.cash_per_ten / Decimal::TEN;
            let reference =
                (step.close - cash) / (Decimal::ONE + plan.shares_per_ten / Decimal::TEN);
            let miss = (reference - step.apply(step.close)).abs();
            plan.ex_date == step.date && miss <= dec!(0.01) + reference * dec!(0.005)
        })
    }
}
