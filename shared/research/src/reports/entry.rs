//! One stock's part of a report.

use rust_decimal::{Decimal, RoundingStrategy};
use serde::Serialize;
use xclaw_charts::{Candlesticks, Caption};
use xclaw_finance::{Status, Symbol};
use xclaw_market::Source;
use xclaw_portfolio::ledger::Holding;
use xclaw_tools::{figures, title, unit};

use crate::call::Call;
use crate::dossier::Dossier;
use crate::team::Analysis;

const CANDLES: usize = 60;

/// A stock that has no price.
#[derive(Serialize)]
pub(super) struct Failure {
    pub title: String,
    pub why: String,
}

#[derive(Serialize)]
pub(super) struct Entry {
    pub symbol: Symbol,
    pub title: String,
    pub price: Decimal,
    pub unit: &'static str,
    pub price_line: String,
    pub change_pct: Option<Decimal>,
    pub held: Option<Held>,
    /// Code's own, out of 100.
    pub score: Option<u32>,
    /// Its parts, or why there is none.
    pub scoring: String,
    /// Grave ones, which code alone can tell.
    pub risks: Vec<String>,
    pub verdict: Option<Verdict>,
    /// Why there is no verdict, though there is a model.
    pub unrated: Option<String>,
    pub missing: Vec<String>,
    #[serde(skip)]
    pub tokens: u64,
    #[serde(skip)]
    pub chart: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Held {
    pub shares: Decimal,
    /// With its sign.
    pub unrealised: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Verdict {
    call: Call,
    action: &'static str,
    previous: Option<Previous>,
    pub changed: bool,
    summary: String,
    /// For a holder if the owner is one.
    advice: String,
}

#[derive(Serialize)]
struct Previous {
    action: &'static str,
    date: jiff::civil::Date,
}

impl Entry {
    /// All that needs no model.
    pub(super) async fn of(dossier: &Dossier, holding: Option<&Holding>) -> Self {
        let (score, flags, chart) =
            tokio::join!(dossier.exhibit("calculate_score"), dossier.flags(), chart(dossier));
        let quote = dossier.quote.as_ref();
        let quoted =
            quote.filter(|it| it.status == Status::Traded && it.price == Some(dossier.price));
        Self {
            symbol: dossier.listing.symbol.clone(),
            title: title(&dossier.listing),
            price: dossier.price,
            unit: unit(&dossier.listing.symbol),
            price_line: dossier.price_line.clone(),
            change_pct: quoted.and_then(|quote| quote.change_pct()),
            held: holding.map(|holding| Held::of(holding, dossier)),
            score: dossier.score().map(|score| score.total),
            scoring: score.map(|score| score.text).unwrap_or_default(),
            risks: flags.grave,
            verdict: None,
            unrated: None,
            missing: Vec::new(),
            tokens: 0,
            chart,
        }
    }

    pub(super) fn judge(&mut self, analysis: Analysis) {
        let Analysis { call, previous, summary, for_holders, for_others, missing, usage, .. } =
            analysis;
        self.tokens = usage.tokens();
        let Some(call) = call else {
            self.unrated = Some(if missing.is_empty() { summary } else { missing.join("；") });
            return;
        };
        self.missing = missing;
        self.verdict = Some(Verdict {
            action: call.action.title(),
            changed: previous.as_ref().is_some_and(|it| it.action != call.action),
            previous: previous.map(|it| Previous { action: it.action.title(), date: it.date }),
            advice: if self.held.is_some() { for_holders } else { for_others },
            summary,
            call,
        });
    }
}

impl Held {
    /// Only at a quote, as in the portfolio: a file's bars may be on another scale than the cost.
    fn of(holding: &Holding, dossier: &Dossier) -> Self {
        let quote = dossier.quote.as_ref().filter(|it| it.currency == holding.asset.currency());
        let price = quote.and_then(|quote| match quote.status {
            Status::Delisted => None,
            Status::Traded => quote.price,
            Status::Suspended | Status::Untraded => quote.price.or(quote.prev_close),
        });
        let unrealised = price.map(|price| {
            let exact = holding.position.unrealised(price);
            figures::signed(exact.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero))
        });
        Self { shares: holding.position.shares().normalize(), unrealised }
    }
}

/// As SVG. A chart that fails costs only itself.
async fn chart(dossier: &Dossier) -> Option<String> {
    let history = &dossier.history;
    let caption = Caption {
        symbol: Some(history.symbol.clone()),
        title: format!("{}日K线图", title(&dossier.listing)),
        currency: history.currency,
        adjust: (history.source != Source::File).then_some(history.adjust),
        source: history.source.id().into(),
        stale: history.stale,
    };
    let (bars, warm_up) = (history.bars.clone(), history.bars.len().saturating_sub(CANDLES));
    let chart = Candlesticks { caption, period: history.period, bars, warm_up };
    let drawn = tokio::task::spawn_blocking(move || chart.draw()).await.ok()?;
    let picture = drawn.inspect_err(|error| tracing::warn!(%error, "a report lacks a chart"));
    picture.ok().map(|picture| picture.svg)
}
