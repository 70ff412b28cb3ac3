//! A company's valuation and reported results.

mod periods;
mod statements;
mod valuation;

use std::time::Duration;

use futures::FutureExt;
use futures::future::{join, join3};
use serde::Serialize;
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

pub use periods::{Results, Span, Statements, Trailing};
pub use valuation::Valuation;

use super::json::Field;
use super::part::Attempt;
use super::{Fetched, Figure, Gap, Part, is_company, yahoo};
use crate::{MarketData, Source};

const PRICES: Duration = Duration::from_secs(60);
const FILINGS: Duration = Duration::from_secs(60 * 60);
const MODULES: &str = "price,summaryDetail,defaultKeyStatistics,financialData";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fundamentals {
    pub valuation: Option<Fetched<Valuation>>,
    pub trailing: Option<Fetched<Trailing>>,
    pub statements: Option<Fetched<Statements>>,
    pub missing: Vec<Gap>,
}

type Parts = (
    Result<Fetched<Valuation>, Gap>,
    Result<Fetched<Trailing>, Gap>,
    Result<Fetched<Statements>, Gap>,
);

impl MarketData {
    /// `None` for an index, a mainland fund or a bond.
    pub async fn fundamentals(&self, symbol: &Symbol) -> Option<Fundamentals> {
        let (valuation, trailing, statements) = match symbol.market() {
            _ if !is_company(symbol) => return None,
            Market::Cn => self.mainland_fundamentals(symbol).await,
            Market::Hk | Market::Us => self.overseas_fundamentals(symbol).await,
        };
        let mut missing = Vec::new();
        Some(Fundamentals {
            valuation: Gap::note(valuation, &mut missing),
            trailing: Gap::note(trailing, &mut missing),
            statements: Gap::note(statements, &mut missing),
            missing,
        })
    }

    async fn mainland_fundamentals(&self, symbol: &Symbol) -> Parts {
        let key = &symbol.to_string();
        let valuations = vec![self.tencent_valuation(symbol), self.eastmoney_valuation(symbol)];
        let (valuation, statements) = join(
            self.part(Part::Valuation, key, PRICES, valuations),
            self.part(Part::Statements, key, FILINGS, self.statement_sources(symbol)),
        )
        .await;
        let gap = |failures| Gap { part: Part::Trailing, failures };
        let trailing = statements.clone().map_err(|it| gap(it.failures)).and_then(|statements| {
            let trailing = statements.value.trailing().ok_or(gap(Vec::new()))?;
            Ok(statements.map(|_| trailing))
        });
        (valuation, trailing, statements)
    }

    async fn overseas_fundamentals(&self, symbol: &Symbol) -> Parts {
        let (key, market) = (&symbol.to_string(), symbol.market());
        // One reply serves two parts, and is not asked for when both are cached.
        let summary = self.yahoo_summary(symbol, MODULES).boxed().shared();
        let yahoo_valuation = Attempt::new(Source::Yahoo, yahoo::HOST, async {
            Ok(summary.clone().await?.and_then(|it| valuation::from_yahoo(&it, market)))
        });
        let yahoo_trailing = Attempt::new(Source::Yahoo, yahoo::HOST, async {
            Ok(summary.clone().await?.and_then(|it| trailing(&it)))
        });
        let valuations = match market {
            // Tencent has no trailing P/E for Hong Kong that can be relied on.
            Market::Hk => vec![yahoo_valuation, self.tencent_valuation(symbol)],
            _ => vec![self.tencent_valuation(symbol), yahoo_valuation],
        };
        join3(
            self.part(Part::Valuation, key, PRICES, valuations),
            self.part(Part::Trailing, key, FILINGS, vec![yahoo_trailing]),
            self.part(Part::Statements, key, FILINGS, self.statement_sources(symbol)),
        )
        .await
    }
}

/// Yahoo gives margins and yields as fractions, and 0 for one that does not apply.
fn percent(fraction: &Value) -> Option<Figure> {
    Some(fraction.figure()?.nonzero()?.times(100)?.rounded())
}

fn trailing(summary: &Value) -> Option<Trailing> {
    let (data, statistics) = (&summary["financialData"], &summary["defaultKeyStatistics"]);
    let trailing = Trailing {
        currency: data["financialCurrency"].currency(),
        // A date written as midnight UTC, which in New York is still the day before.
        period_end: statistics["mostRecentQuarter"].epoch(Market::Cn).map(|it| it.date()),
        revenue: data["totalRevenue"].figure().and_then(Figure::nonzero),
        net_profit: statistics["netIncomeToCommon"].figure().and_then(Figure::nonzero),
        gross_margin_pct: percent(&data["grossMargins"]),
        net_margin_pct: percent(&data["profitMargins"]),
        roe_pct: percent(&data["returnOnEquity"]),
        // Unlike its neighbours, already per cent.
        debt_to_equity_pct: data["debtToEquity"].figure().map(Figure::rounded),
    };
    trailing.revenue.or(trailing.net_profit).map(|_| trailing)
}
