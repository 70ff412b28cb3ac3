//! Bars with their indicators, for a chart that the caller draws.

use serde_json::json;
use xclaw_agent::{Output, ToolError};
use xclaw_finance::{Bar, Period};
use xclaw_market::{BarsRequest, MarketData};

use super::history::rows;
use super::indicators::{Lines, USUAL_BARS, figure};
use super::subject::{Subject, interpret};

/// The bars before these warm the indicators up.
const SHOWN: usize = 250;

/// The text names the bars' kind, unit and source, with any warnings.
pub async fn candles(data: &MarketData, symbol: &str, period: Period) -> Result<Output, ToolError> {
    let meaning = interpret(data, symbol, None, None).await?;
    // As many as `stock_indicators` takes, so that the chart and the chat agree.
    let request = BarsRequest { period, warm_up: USUAL_BARS, ..BarsRequest::default() };
    let mut subject = Subject::load(data, meaning, request).await?;
    let mut idle = Bar::suspensions(&subject.history.bars).into_iter();
    subject.history.bars.retain(|_| idle.next() == Some(false));

    let history = &subject.history;
    let (lines, first) = (Lines::of(&history.bars), history.bars.len().saturating_sub(SHOWN));
    let rows = rows(data, history, request, first).await;
    let bars = rows.iter().zip(first..).map(|(row, at)| {
        let mut bar = row.data();
        bar["indicators"] = lines.at(at, figure);
        bar
    });
    Ok(Output::new(subject.header()?, subject.data(json!({"bars": Vec::from_iter(bars)}))))
}
