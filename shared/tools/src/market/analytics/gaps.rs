//! `stock_gap_analysis`.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::ToSpan;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;
use xclaw_finance::analytics::{Direction, Fill, Gap, gaps};
use xclaw_market::MarketData;

use super::{daily, require, significant};
use crate::figures::{self, price, rounded, signed};
use crate::market::dates;
use crate::market::subject::{AssetType, Subject, interpret};
use crate::template::render;

const USUAL_DAYS: i32 = 90;
const USUAL_GAPS: usize = 30;
const MOST_GAPS: usize = 180;

/// 分析跳空缺口（高开、低开）及是否回补
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    market: Option<Market>,
    asset_type: Option<AssetType>,
    /// YYYY-MM-DD，默认90天前
    start_date: Option<String>,
    end_date: Option<String>,
    /// 列出最近几个缺口，默认30，最多180
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

pub(crate) struct StockGapAnalysis(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockGapAnalysis {
    type Args = Args;

    const NAME: &'static str = "stock_gap_analysis";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let today = self.0.today(Market::Cn);
        let (start, end) =
            dates::range(args.start_date.as_deref(), args.end_date.as_deref(), today)?;
        let start =
            start.unwrap_or(end.unwrap_or(today).min(today).saturating_sub(USUAL_DAYS.days()));
        let meaning = interpret(&self.0, &args.symbol, args.market, args.asset_type).await?;
        let subject = Subject::load(&self.0, meaning, daily(start, end)).await?;
        let (bars, warm_up) = (&subject.history.bars, subject.history.warm_up);
        // A gap lies between two bars.
        require(&subject, start, 2 - warm_up)?;

        let all = gaps(bars);
        let up = all.iter().filter(|gap| gap.direction == Direction::Up).count();
        let open = all.iter().filter(|gap| matches!(gap.fill, Fill::Open { .. })).count();
        let limit = args.limit.unwrap_or(USUAL_GAPS).min(MOST_GAPS);
        let listed: Vec<_> = all.iter().rev().take(limit).collect();
        let totals = json!({
            "start": bars[warm_up].date,
            "days": bars.len() - warm_up,
            "up": up,
            "down": all.len() - up,
            "filled": all.len() - open,
            "unfilled": open,
            "left_out": all.len() - listed.len(),
        });
        let context = context! {
            header => subject.header()?,
            totals => Serde(&totals),
            gaps => listed.iter().copied().map(text).collect::<Vec<_>>(),
        };
        let mut facts = subject.data(totals);
        facts["gaps"] = listed.into_iter().map(data).collect();
        Ok(Output::new(render("stock_gap_analysis", context)?, facts))
    }
}

fn level(value: f64) -> Option<Decimal> {
    rounded(value, if value < 1.0 { 4 } else { 3 })
}

/// A gap of one tick still has a size.
fn size(gap: &Gap) -> Option<Decimal> {
    rounded(gap.size_pct, 2).filter(|size| !size.is_zero()).or(significant(gap.size_pct))
}

fn text(gap: &Gap) -> minijinja::Value {
    let range = |low, high| Some(format!("{}～{}", price(level(low)?), price(level(high)?)));
    let (filled, left) = match gap.fill {
        Fill::Filled { date, after } => (Some(context!(date => date.to_string(), after)), None),
        Fill::Open { low, high } => (None, range(low, high)),
    };
    context! {
        date => gap.date.to_string(),
        up => gap.direction == Direction::Up,
        range => range(gap.low, gap.high),
        size => size(gap).map(price),
        open => rounded(gap.open_pct, 2).map(signed),
        filled,
        left,
    }
}

fn data(gap: &Gap) -> Value {
    let number = |value| figures::json(level(value));
    let (filled_on, days_to_fill, remaining) = match gap.fill {
        Fill::Filled { date, after } => (Some(date), Some(after), None),
        Fill::Open { low, high } => {
            (None, None, Some(json!({"low": number(low), "high": number(high)})))
        }
    };
    json!({
        "date": gap.date,
        "direction": gap.direction,
        "low": number(gap.low),
        "high": number(gap.high),
        "size_pct": figures::json(size(gap)),
        "open_pct": figures::json(rounded(gap.open_pct, 2)),
        "filled_on": filled_on,
        "days_to_fill": days_to_fill,
        "remaining": remaining,
    })
}
