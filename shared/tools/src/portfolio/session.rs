//! What one market's holdings made in one session, from quotes that the caller already has.

use std::cmp::Reverse;

use jiff::civil::Date;
use serde_json::{Value, json};
use xclaw_finance::ledger::Asset;
use xclaw_finance::{Age, Market, Quote, Symbol};
use xclaw_market::Sourced;
use xclaw_portfolio::ledger::Account;

use super::asset::{home, title, unit};
use super::report::Style;
use super::valuation::{Valuation, Valued, counts_in, currencies};

/// The part of an account that was held or traded in a session.
#[derive(Default)]
pub struct SessionHoldings(Account);

impl SessionHoldings {
    pub fn new(mut account: Account, market: Market, session: Date) -> Self {
        account.holdings.retain(|holding| {
            let its_market = match &holding.asset {
                Asset::Listed(symbol) => symbol.market(),
                Asset::Unlisted { currency, .. } => home(*currency),
            };
            its_market == market && counts_in(holding, Some(session))
        });
        Self(account)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.0.holdings.iter().filter_map(|holding| match &holding.asset {
            Asset::Listed(symbol) => Some(symbol),
            Asset::Unlisted { .. } => None,
        })
    }

    /// For a template: `totals` by currency, `rows` with the largest gain or loss first, and the
    /// titles of what is `left_out`. `quote` must give that session's quotes only.
    pub fn profit(&self, quote: impl Fn(&Symbol) -> Option<Sourced<Quote>>) -> Value {
        let rates = currencies(&self.0).map(|currency| (currency, None)).collect();
        let all = Valuation::at(&self.0, |symbol| Some((quote(symbol)?, Age::Today)), rates);
        let (mut rows, left_out): (Vec<_>, Vec<_>) =
            all.rows.iter().partition(|row| row.sums.day.is_some());
        rows.sort_by_key(|row| Reverse(row.sums.day.map(|day| day.abs())));
        let sum =
            |day, currency| json!({"profit": Style::Text.profit(day), "unit": unit(currency)});
        let row = |row: &Valued| json!({"title": named(row), "sum": sum(row.sums.day, row.holding.asset.currency())});
        let totals = all.subtotals.iter().filter(|it| it.sums.day.is_some());
        json!({
            "totals": Value::from_iter(totals.map(|it| sum(it.sums.day, it.currency))),
            "rows": Value::from_iter(rows.into_iter().map(row)),
            "left_out": Value::from_iter(left_out.into_iter().map(named)),
        })
    }
}

fn named(row: &Valued) -> String {
    let quoted = row.quote.as_ref().map(|(quote, _)| quote.value.name.as_str());
    title(&row.holding.asset, quoted.or(row.holding.name.as_deref()))
}
