//! Tools over `xclaw_finance::analytics`.

mod correlation;
mod gaps;
mod liquidity;
mod premium;

use jiff::ToSpan;
use jiff::civil::Date;
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde_json::json;
use xclaw_agent::ToolError;
use xclaw_market::{BarsRequest, MarketData, Meaning};

use super::subject::{Subject, title};

pub(crate) use correlation::StockCorrelation;
pub(crate) use gaps::StockGapAnalysis;
pub(crate) use liquidity::StockLiquidity;
pub(crate) use premium::EtfPremiumAnalysis;

const USUAL_LOOKBACK: u16 = 60;

/// The first day of the last `days` calendar days.
fn lookback(today: Date, days: Option<u16>) -> Date {
    today.saturating_sub(i32::from(days.unwrap_or(USUAL_LOOKBACK)).days())
}

/// Daily bars from `start`, adjusted in proportion, and the bar before them.
fn daily(start: Date, end: Option<Date>) -> BarsRequest {
    BarsRequest { start: Some(start), end, warm_up: 1, proportional: true, ..Default::default() }
}

/// Without a day that is still trading, whose volume and return are only a part.
async fn finished_days(
    data: &MarketData,
    meaning: Meaning,
    start: Date,
) -> Result<Subject, ToolError> {
    let mut subject = Subject::load(data, meaning, daily(start, None)).await?;
    let history = &mut subject.history;
    if history.unfinished && history.bars.len() > history.warm_up.max(1) {
        history.bars.pop();
        history.raw_closes.as_mut().and_then(Vec::pop);
        history.unfinished = false;
    }
    Ok(subject)
}

/// Refuses fewer than `needed` bars since `start`.
fn require(subject: &Subject, start: Date, needed: usize) -> Result<(), ToolError> {
    let bars = &subject.history.bars;
    let found = bars.len() - subject.history.warm_up;
    let Some(last) = bars.last().filter(|_| found < needed) else { return Ok(()) };
    let text = format!(
        "{}的历史数据不足：{start} 起只有 {found} 根日线，至少需要 {needed} 根（最后一根是 {}）。",
        title(&subject.listing),
        last.date
    );
    let data = json!({"error": "too_little_history", "bars": found, "needed": needed});
    Err(ToolError::new(text).with_data(data))
}

/// To three significant digits, so that a small figure is not shown as 0.
fn significant(value: f64) -> Option<Decimal> {
    Some(Decimal::from_f64(value)?.round_sf(3)?.normalize())
}
