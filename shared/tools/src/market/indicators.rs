//! `stock_indicators`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::indicators::{Boll, Kdj, Macd, WARM_UP, boll, kdj, ma, macd, rsi};
use xclaw_finance::{Bar, Market};
use xclaw_market::{BarsRequest, MarketData};

use super::dates;
use super::subject::{AssetType, Subject, interpret};
use crate::figures::{self, fixed, rounded};
use crate::template::render;

/// Well past the warm-up, and still one page at every source.
pub(super) const USUAL_BARS: usize = 500;
const MOST_BARS: usize = 3000;
/// What the shortest indicator needs.
const FEWEST_BARS: usize = 5;

/// 计算日线技术指标
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    market: Option<Market>,
    /// 默认全部
    indicators: Option<Vec<Indicator>>,
    end_date: Option<String>,
    /// 通常不填
    period_days: Option<usize>,
    asset_type: Option<AssetType>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Indicator {
    Ma,
    Macd,
    Rsi,
    Kdj,
    Boll,
}

pub(crate) struct StockIndicators(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockIndicators {
    type Args = Args;

    const NAME: &'static str = "stock_indicators";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let end = dates::date("end_date", args.end_date.as_deref())?;
        let meaning = interpret(&self.0, &args.symbol, args.market, args.asset_type).await?;
        let warm_up = args.period_days.unwrap_or_default().clamp(USUAL_BARS, MOST_BARS);
        let request = BarsRequest { end, warm_up, ..BarsRequest::default() };
        let subject = Subject::load(&self.0, meaning, request).await?;

        // Terminals draw no bar for a day of suspension.
        let all = &subject.history.bars;
        let days = all.iter().zip(Bar::suspensions(all));
        let bars: Vec<_> = days.filter(|(_, idle)| !idle).map(|(bar, _)| *bar).collect();
        let set_aside = all.len() - bars.len();
        let Some(last) = bars.last().filter(|_| bars.len() >= FEWEST_BARS) else {
            return Err(ToolError::new(format!(
                "{}\n历史数据不足：计算指标至少需要 {FEWEST_BARS} 根日线，只有 {} 根。",
                subject.header()?,
                bars.len()
            )));
        };
        let context = context! {
            header => subject.header()?,
            wanted => Serde(args.indicators.unwrap_or_default()),
            date => last.date.to_string(),
            close => rounded(last.close, 4).map(figures::price),
            values => Serde(values(&bars, |value| json!(fixed(value, 3)))),
            macd_state => macd_state(&bars),
            bars => bars.len(),
            set_aside,
            cold => bars.len() < WARM_UP,
        };
        let mut data = values(&bars, figure);
        data["as_of"] = json!(last.date);
        data["close"] = json!(last.close);
        data["bars"] = json!(bars.len());
        data["suspended_bars"] = json!(set_aside);
        data["warmed_up"] = json!(bars.len() >= WARM_UP);
        Ok(Output::new(render("stock_indicators", context)?, subject.data(data)))
    }
}

fn closes(bars: &[Bar]) -> Vec<f64> {
    bars.iter().map(|bar| bar.close).collect()
}

/// Every indicator at the last bar.
fn values(bars: &[Bar], show: fn(f64) -> Value) -> Value {
    Lines::of(bars).at(bars.len() - 1, show)
}

/// `value` as `data` gives it.
pub(super) fn figure(value: f64) -> Value {
    json!(figures::json(rounded(value, 4)))
}

type ByPeriod = [(usize, Vec<Option<f64>>); 4];

/// Every indicator at every bar.
pub(super) struct Lines {
    ma: ByPeriod,
    rsi: ByPeriod,
    macd: Vec<Option<Macd>>,
    kdj: Vec<Option<Kdj>>,
    boll: Vec<Option<Boll>>,
}

impl Lines {
    pub(super) fn of(bars: &[Bar]) -> Self {
        let closes = closes(bars);
        Self {
            ma: [5, 10, 20, 60].map(|period| (period, ma(&closes, period))),
            rsi: [6, 12, 14, 24].map(|period| (period, rsi(&closes, period))),
            macd: macd(&closes, 12, 26, 9),
            kdj: kdj(bars),
            boll: boll(&closes, 20, 2.0),
        }
    }

    /// Each figure of one bar through `show`, or null.
    pub(super) fn at(&self, bar: usize, show: fn(f64) -> Value) -> Value {
        let by_period = |lines: &ByPeriod| {
            Value::from_iter(
                lines.iter().map(|(period, line)| (period.to_string(), line[bar].map(show))),
            )
        };
        let (macd, kdj, boll) = (self.macd[bar], self.kdj[bar], self.boll[bar]);
        json!({
            "ma": by_period(&self.ma),
            "macd": {
                "dif": macd.map(|it| show(it.dif)),
                "dea": macd.map(|it| show(it.dea)),
                "bar": macd.map(|it| show(it.bar)),
            },
            "rsi": by_period(&self.rsi),
            "kdj": {
                "k": kdj.map(|it| show(it.k)),
                "d": kdj.map(|it| show(it.d)),
                "j": kdj.map(|it| show(it.j)),
            },
            "boll": {
                "upper": boll.map(|it| show(it.upper)),
                "mid": boll.map(|it| show(it.mid)),
                "lower": boll.map(|it| show(it.lower)),
            },
        })
    }
}

/// One day's figures cannot tell the model whether a cross has just happened.
fn macd_state(bars: &[Bar]) -> Option<&'static str> {
    let [.., Some(before), Some(now)] = macd(&closes(bars), 12, 26, 9)[..] else { return None };
    match now.bar {
        bar if bar > 0.0 => Some(if before.bar > 0.0 { "above" } else { "golden" }),
        bar if bar < 0.0 => Some(if before.bar < 0.0 { "below" } else { "death" }),
        _ => None,
    }
}
