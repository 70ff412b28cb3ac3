//! `stock_history`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Adjust, Bar, Board, Market, Period};
use xclaw_market::{BarsRequest, History, MarketData};

use super::dates;
use super::picture::with_candlesticks;
use super::subject::{AssetType, Subject, interpret, title};
use crate::figures::{self, large, padded, signed};
use crate::template::render;

const USUAL_BARS: usize = 30;
const MOST_BARS: usize = 120;

/// 查询历史K线（日、周、月）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    market: Option<Market>,
    period: Option<Period>,
    /// 默认前复权
    adjust: Option<Adjust>,
    /// YYYY-MM-DD
    start_date: Option<String>,
    end_date: Option<String>,
    /// 取最近几根，默认30，最多120
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    asset_type: Option<AssetType>,
    /// 默认附K线图
    chart: Option<bool>,
}

pub(crate) struct StockHistory(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockHistory {
    type Args = Args;

    const NAME: &'static str = "stock_history";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        // No exchange's date is ahead of the mainland's.
        let today = self.0.today(Market::Cn);
        let (start, end) =
            dates::range(args.start_date.as_deref(), args.end_date.as_deref(), today)?;
        let meaning = interpret(&self.0, &args.symbol, args.market, args.asset_type).await?;
        let limit = args.limit.unwrap_or(USUAL_BARS).min(MOST_BARS);
        let request = BarsRequest {
            period: args.period.unwrap_or_default(),
            adjust: args.adjust.unwrap_or_default(),
            start,
            end,
            // One more, for the first bar's change.
            warm_up: if start.is_some() { 1 } else { limit + 1 },
            proportional: false,
        };
        let subject = Subject::load(&self.0, meaning, request).await?;
        let history = &subject.history;
        if history.warm_up == history.bars.len() {
            return Err(nothing_since(&subject));
        }
        let first = history.warm_up.max(history.bars.len().saturating_sub(limit));
        let rows = rows(&self.0, history, request, first).await;
        let left_out = if start.is_some() { first - history.warm_up } else { 0 };
        let changes = rows.iter().any(|row| row.change_pct.is_some());
        let context = context! {
            header => subject.header()?,
            other_adjust => args.adjust.is_some_and(|it| it != history.adjust) && !history.symbol.is_index(),
            shares => if history.symbol.board() == Board::Fund { "份" } else { "股" },
            rows => rows.iter().map(|row| row.text(changes)).collect::<Vec<_>>(),
            left_out,
            changes,
            raw => history.adjust == Adjust::None && !history.proportional,
            additive => history.adjust != Adjust::None && !history.proportional,
        };
        let bars: Value = rows.iter().map(Row::data).collect();
        let data = subject.data(json!({"bars": bars, "left_out": left_out}));
        let output = Output::new(render("stock_history", context)?, data);
        if args.chart == Some(false) {
            return Ok(output);
        }
        Ok(with_candlesticks(output, &self.0, &subject, request, rows.len()).await)
    }
}

/// The bars that `request` gave, from `first` on, each with its change.
pub(super) async fn rows<'a>(
    data: &MarketData,
    history: &'a History,
    request: BarsRequest,
    first: usize,
) -> Vec<Row<'a>> {
    // Subtracted dividends bend the ratio of two prices, so the changes need another series.
    let other = match history.adjust == Adjust::Forward && !history.proportional {
        true => {
            data.history(&history.symbol, BarsRequest { proportional: true, ..request }).await.ok()
        }
        false => None,
    };
    let returns = Some(history).filter(|it| it.proportional).or(other.as_ref());
    (first..history.bars.len()).map(|at| Row::new(history, at, returns)).collect()
}

fn nothing_since(subject: &Subject) -> ToolError {
    let last = subject.history.bars.last().map(|bar| bar.date.to_string()).unwrap_or_default();
    let title = title(&subject.listing);
    ToolError::new(format!(
        "{title}在所查的日期内没有K线（可能休市、停牌或数据未更新），此前最后一根是 {last}。"
    ))
    .with_data(json!({"error": "no_bars", "candidates": [], "failures": []}))
}

pub(super) struct Row<'a> {
    bar: &'a Bar,
    change_pct: Option<Decimal>,
    places: u32,
}

impl<'a> Row<'a> {
    fn new(history: &'a History, at: usize, returns: Option<&History>) -> Self {
        let bar = &history.bars[at];
        let fine = matches!(history.symbol.board(), Board::Fund | Board::Bond);
        Self {
            bar,
            change_pct: returns.and_then(|returns| change_pct(history, at, returns)),
            places: if fine { 3 } else { 2 },
        }
    }

    /// Open, high, low and close.
    fn prices(&self) -> [Option<Decimal>; 4] {
        let Bar { open, high, low, close, .. } = *self.bar;
        [open, high, low, close].map(exact)
    }

    fn text(&self, with_change: bool) -> String {
        let price =
            |price| padded(round(price, if price < Decimal::ONE { 4 } else { 3 }), self.places);
        let prices = self.prices().map(|it| it.map(price));
        let change = self.change_pct.map(|pct| signed(pct) + "%");
        let volume = self.bar.volume.map(|shares| large(shares.into()).replace(' ', ""));
        let cells = prices.into_iter().chain(with_change.then_some(change)).chain([volume]);
        let cells: Vec<_> = cells.map(|cell| cell.unwrap_or_else(|| "未知".into())).collect();
        format!("{} {}", self.bar.date, cells.join(" "))
    }

    pub(super) fn data(&self) -> Value {
        let [open, high, low, close] = self.prices().map(figures::json);
        json!({
            "date": self.bar.date,
            "open": open,
            "high": high,
            "low": low,
            "close": close,
            "change_pct": figures::json(self.change_pct),
            "volume": self.bar.volume,
            "amount": figures::json(self.bar.amount.and_then(exact)),
        })
    }
}

/// The change of `history`'s bar `at`, from the same two bars of the proportional `returns`.
fn change_pct(history: &History, at: usize, returns: &History) -> Option<Decimal> {
    let (before, bar) = (&history.bars[at.checked_sub(1)?], &history.bars[at]);
    let close = |bar: &Bar| {
        let found = returns.bars.binary_search_by_key(&bar.date, |it| it.date).ok()?;
        exact(returns.bars[found].close)
    };
    let (before, now) = (close(before)?, close(bar)?);
    // The price may have moved between the two requests, and today's needs no adjusting.
    let trading =
        history.unfinished && bar.date == history.symbol.market().date_at(history.fetched_at);
    let now = if trading { exact(bar.close)? } else { now };
    Some(round((now - before).checked_div(before)?.checked_mul(Decimal::ONE_HUNDRED)?, 2))
}

/// The shortest decimal that is this float.
fn exact(value: f64) -> Option<Decimal> {
    value.to_string().parse().ok()
}

fn round(value: Decimal, places: u32) -> Decimal {
    value.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero).normalize()
}
