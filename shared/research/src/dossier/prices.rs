//! Exhibits that are worked out from the bars.

use jiff::ToSpan;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_finance::Bar;
use xclaw_finance::backtest::{self, Series, Strategy, StrategyKind, Terms, USUAL_CASH};
use xclaw_finance::indicators::boll;
use xclaw_market::Source;
use xclaw_tools::figures::large;
use xclaw_tools::unit;

use super::risk::Risk;
use super::score::Score;
use super::trend::{Trend, closes};
use super::{Dossier, Exhibit};
use crate::template::render;

const DAYS_SHOWN: usize = 20;
const WEEKS_SHOWN: usize = 16;
const STRATEGIES: [StrategyKind; 5] = [
    StrategyKind::SmaCross,
    StrategyKind::Macd,
    StrategyKind::Rsi,
    StrategyKind::Bollinger,
    StrategyKind::Breakout,
];

impl Dossier {
    pub(super) fn trend(&self) -> Option<Trend> {
        Trend::of(&self.traded_bars(), self.history.unfinished)
    }

    pub(crate) fn score(&self) -> Option<Score> {
        Score::of(&self.trend()?)
    }

    pub(super) fn risk(&self) -> Risk {
        Risk::of(&self.traded_bars())
    }

    pub(super) fn quote_exhibit(&self) -> Result<Exhibit, ToolError> {
        // Another day's range, or one on another scale, would be read as this price's.
        let quote = self.quote.as_ref().filter(|quote| quote.price == Some(self.price));
        let context = context!(line => self.price_line.clone(), quote => Serde(quote));
        render("dossier/quote", context).map(Exhibit::whole)
    }

    pub(super) fn daily_exhibit(&self) -> Result<Exhibit, ToolError> {
        self.table("日线", &self.traded_bars(), DAYS_SHOWN)
    }

    pub(super) fn weekly_exhibit(&self) -> Result<Exhibit, ToolError> {
        self.table("周线（最后一周可能未走完）", &weeks(&self.traded_bars()), WEEKS_SHOWN)
    }

    pub(super) fn bollinger_exhibit(&self) -> Result<Exhibit, ToolError> {
        let closes = closes(&self.traded_bars());
        let bands: Vec<_> = boll(&closes, 20, 2.0).into_iter().flatten().collect();
        let widths = bands.iter().rev().take(120).map(|it| (it.upper - it.lower) / it.mid * 100.0);
        let widths: Vec<_> = widths.collect();
        let found = bands.last().zip(closes.last()).zip(widths.first());
        let found = found.map(|((band, close), width)| {
            let span = band.upper - band.lower;
            json!({
                "band": band,
                "width_pct": width,
                "position_pct": (span > 0.0).then(|| (close - band.lower) / span * 100.0),
                "days": widths.len(),
                "narrower": widths.iter().filter(|other| *other < width).count(),
            })
        });
        self.measured("dossier/bollinger", "布林带", found)
    }

    pub(super) fn trend_exhibit(&self) -> Result<Exhibit, ToolError> {
        self.measured("dossier/trend", "趋势", self.trend().map(|it| json!(it)))
    }

    pub(super) fn score_exhibit(&self) -> Result<Exhibit, ToolError> {
        self.measured("dossier/score", "量化评分", self.score().map(|it| json!(it)))
    }

    pub(super) async fn risk_exhibit(&self) -> Result<Exhibit, ToolError> {
        let (flags, missing) = (self.flags().await, self.unchecked().await);
        let found = json!({
            "risk": self.risk(), "grave": flags.grave, "others": flags.others, "missing": missing,
        });
        Ok(Exhibit { missing, ..self.measured("dossier/risk", "风险", Some(found))? })
    }

    /// The finished bars, for a backtest.
    pub(crate) fn series(&self) -> Series {
        let history = &self.history;
        let finished = history.bars.len().saturating_sub(history.unfinished.into());
        let raw = |at: usize| history.raw_closes.as_ref()?.get(at).copied();
        let bars = history.bars.iter().take(finished).enumerate();
        Series::new(bars.map(|(at, bar)| (*bar, raw(at))))
    }

    pub(super) fn backtest_exhibit(&self) -> Result<Exhibit, ToolError> {
        let series = self.series();
        let terms = Terms {
            rules: self.rules,
            initial_cash: USUAL_CASH,
            commission: Some(self.commission),
            start: Some(self.date.saturating_sub(365.days())),
        };
        let run = |strategy: Strategy| {
            let it = backtest::run(&series, strategy, &terms).ok()?.performance;
            Some(json!({
                "name": label(strategy), "start": it.start, "end": it.end, "gain": it.total_return_pct,
                "held": it.buy_hold_return_pct, "drawdown": it.max_drawdown_pct,
                "trips": it.round_trips, "wins": it.wins,
            }))
        };
        let runs: Vec<_> =
            STRATEGIES.into_iter().map(StrategyKind::usual).filter_map(run).collect();
        self.measured("dossier/backtest", "回测", (!runs.is_empty()).then(|| json!(runs)))
    }

    fn table(&self, kind: &str, bars: &[Bar], rows: usize) -> Result<Exhibit, ToolError> {
        let row = |(at, bar): (usize, &Bar)| {
            let before = at.checked_sub(1).map(|before| bars[before].close);
            json!({
                "bar": bar,
                "change": before.map(|before| (bar.close / before - 1.0) * 100.0),
                "volume": bar.volume.map(|shares| large(shares.into()).replace(' ', "")),
            })
        };
        let rows = bars.iter().enumerate().skip(bars.len().saturating_sub(rows)).map(row);
        self.measured("dossier/bars", kind, Some(rows.collect()))
    }

    /// `found` under a line with its date and source. `None` means too few bars.
    fn measured(
        &self,
        layout: &str,
        kind: &str,
        found: Option<Value>,
    ) -> Result<Exhibit, ToolError> {
        let (history, bars) = (&self.history, self.traded_bars());
        let Some(found) = found else {
            return Ok(Exhibit::lacking(format!("日线只有 {} 根，不足以计算{kind}", bars.len())));
        };
        let heading = context! {
            kind,
            unit => unit(&history.symbol),
            date => bars.last().map(|bar| bar.date.to_string()),
            source => history.source.name(),
            index => history.symbol.is_index(),
            from_file => history.source == Source::File,
            unfinished => history.unfinished,
            stale => history.stale,
        };
        let heading = render("dossier/heading", heading)?;
        render(layout, context!(heading, it => Serde(&found), places => self.places()))
            .map(Exhibit::whole)
    }

    /// How many decimal places its prices are shown to.
    fn places(&self) -> u32 {
        let fine = self.price < rust_decimal::Decimal::TEN;
        self.price.normalize().scale().clamp(if fine { 3 } else { 2 }, 4)
    }
}

fn label(strategy: Strategy) -> String {
    match strategy {
        Strategy::SmaCross { fast_period, slow_period } => {
            format!("均线交叉({fast_period},{slow_period})")
        }
        Strategy::Macd { fast_period, slow_period, signal_period } => {
            format!("MACD({fast_period},{slow_period},{signal_period})")
        }
        Strategy::Rsi { rsi_period, rsi_oversold, rsi_overbought } => {
            format!("RSI({rsi_period},{rsi_oversold},{rsi_overbought})")
        }
        Strategy::Bollinger { boll_period, boll_width } => {
            format!("布林带({boll_period},{boll_width})")
        }
        Strategy::Breakout { entry_period, exit_period } => {
            format!("突破({entry_period},{exit_period})")
        }
    }
}

pub(super) fn weeks(days: &[Bar]) -> Vec<Bar> {
    let week = |bar: &Bar| bar.date.iso_week_date().first_of_week().ok();
    let join = |first: Bar, next: Bar| Bar {
        open: first.open,
        high: next.high.max(first.high),
        low: next.low.min(first.low),
        volume: next.volume.zip(first.volume).map(|(a, b)| a.saturating_add(b)),
        amount: None,
        ..next
    };
    let weeks = days.chunk_by(|a, b| week(a) == week(b));
    weeks.filter_map(|days| days.iter().copied().reduce(join)).collect()
}
