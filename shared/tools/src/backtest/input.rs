//! The bars to trade on, and the rules of their security.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_charts::Caption;
use xclaw_finance::backtest::Series;
use xclaw_finance::indicators::WARM_UP;
use xclaw_finance::rules::Rules;
use xclaw_finance::{Bar, Symbol};
use xclaw_market::{BarsRequest, Hint, MarketData};

use super::{Args, chart};
use crate::market::picture::caption;
use crate::market::subject::{Subject, interpret};

const USUAL_DAYS: u16 = 365;
/// A sweep reports on the last part alone, which should be long enough to hold some trades.
const USUAL_SWEEP_DAYS: u16 = 3 * 365;

pub(super) struct Input {
    /// Names the security and the source.
    pub header: String,
    /// The same for programs.
    pub facts: Value,
    /// The same for the chart.
    pub caption: Caption,
    pub rules: Rules,
    /// Whether the name is known, without which an ST stock passes for an ordinary one.
    pub named: bool,
    pub bars: Vec<Bar>,
    pub raw_closes: Option<Vec<f64>>,
    /// Whether the last bar is of a day that is not over.
    pub unfinished: bool,
    pub start: Option<Date>,
    /// Whether the usual period was counted back from the last bar, because the data is stale.
    pub moved: bool,
}

impl Input {
    pub(super) async fn fetch(
        market: &MarketData,
        args: &Args,
        (start, end): (Option<Date>, Option<Date>),
    ) -> Result<Self, ToolError> {
        let meaning = interpret(market, &args.symbol, args.market, args.asset_type).await?;
        let days = if args.sweep == Some(true) { USUAL_SWEEP_DAYS } else { USUAL_DAYS };
        let period = if start.is_some() { 0 } else { usize::from(days) + 1 };
        let warm_up = period + WARM_UP.max(args.strategy().lookback());
        let request = BarsRequest { start, end, warm_up, proportional: true, ..Default::default() };
        let mut subject = Subject::load(market, meaning, request).await?;

        let history = &mut subject.history;
        let today = market.today(history.symbol.market());
        let last = history.bars.last().map(|bar| bar.date).filter(|_| history.stale);
        let until = last.unwrap_or(end.unwrap_or(today).min(today));
        // The header would warn of a bar that is left out.
        let unfinished = std::mem::take(&mut history.unfinished);

        let name = subject.listing.known_name();
        let mut rules = Rules::of(&subject.listing.symbol, name);
        if rules.lot_is_guessed() && args.lot_size.is_none() {
            rules = rules.with_lot(lot(market, &subject.listing.symbol).await);
        }
        Ok(Self {
            header: subject.header()?,
            facts: subject.data(json!({"unfinished": unfinished})),
            caption: caption(&subject, chart::SHOWS),
            rules,
            named: name.is_some(),
            unfinished,
            start: start.or(Some(until.saturating_sub(i32::from(days).days()))),
            moved: start.is_none() && last.is_some(),
            bars: subject.history.bars,
            raw_closes: subject.history.raw_closes,
        })
    }

    pub(super) fn series(&self) -> Series {
        let finished = self.bars.len().saturating_sub(usize::from(self.unfinished));
        Series::new(self.bars.iter().take(finished).enumerate().map(|(at, bar)| {
            let raw_close = self.raw_closes.as_ref().and_then(|closes| closes.get(at).copied());
            (*bar, raw_close)
        }))
    }
}

async fn lot(market: &MarketData, symbol: &Symbol) -> Option<u64> {
    market.look_up(&symbol.to_string(), Hint::default()).await.ok()?.quote.value.lot_size
}
