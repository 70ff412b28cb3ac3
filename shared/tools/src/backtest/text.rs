//! The result, or why there is none, for people and the model.

use minijinja::value::Serde;
use minijinja::{Value, context};
use rust_decimal::Decimal;
use xclaw_agent::ToolError;
use xclaw_finance::backtest::{BacktestError, Fill, Miss, Obstacle, Performance};
use xclaw_finance::indicators::WARM_UP;
use xclaw_finance::{Board, Market};

use super::data::reason;
use super::{Input, Outcome};
use crate::figures::{self, fixed, rounded};
use crate::market::subject::money;
use crate::template::render;

const MOST_TRADES: usize = 60;
const MOST_MISSES: usize = 10;

pub(super) fn result(outcome: &Outcome, unused: &[&str]) -> Result<String, ToolError> {
    let Outcome { input, terms, report, sweep } = outcome;
    let (rules, figures) = (terms.rules, &report.performance);
    let costs = report.misses.iter().filter_map(|miss| match miss.reason {
        Obstacle::Cash { cost } => Some(cost),
        Obstacle::PriceLimit | Obstacle::Suspended => None,
    });
    let limits =
        |day| Vec::from_iter(rules.limits(day).iter().map(|it| format!("±{it}%"))).join(" 或 ");
    let context = context! {
        header => &input.header,
        strategy => Serde(report.strategy),
        figures => performance(figures),
        sweep => sweep.map(|(tried, earlier)| context!(tried, earlier => performance(&earlier))),
        days => report.curve.len(),
        initial_cash => fixed(terms.initial_cash, 2),
        money => money(rules.currency(), rules.market()),
        unit => match rules.board() {
            Board::Fund | Board::Index => "份",
            Board::Bond => "张",
            _ => "股",
        },
        trade_count => report.fills.len(),
        trades => Value::from_iter(last(&report.fills, MOST_TRADES).iter().map(trade)),
        miss_count => report.misses.len(),
        misses => Value::from_iter(last(&report.misses, MOST_MISSES).iter().map(miss)),
        cheapest_lot => costs.reduce(f64::min).map(|cost| fixed(cost, 2)),
        shares => report.shares,
        last_close => price(report.last_close),
        pending => Serde(report.pending),
        market => Serde(rules.market()),
        index => rules.board() == Board::Index,
        exempt => matches!(rules.board(), Board::Fund | Board::Bond),
        lot => Serde(rules.lot()),
        lot_is_guessed => rules.lot_is_guessed(),
        limits => vec![limits(figures.start), limits(figures.end)],
        special_treatment => rules.is_special_treatment(),
        maybe_special => !input.named && rules.market() == Market::Cn && matches!(rules.board(), Board::Main | Board::ChiNext),
        commission => terms.commission.map(|it| context! {
            percent => (it.rate * Decimal::ONE_HUNDRED).normalize().to_string(),
            minimum => it.minimum.normalize().to_string(),
        }),
        warm_up => report.warm_up,
        blind_days => report.strategy.lookback().saturating_sub(report.warm_up),
        cold => report.strategy.is_smoothed() && report.warm_up < WARM_UP,
        late_start => Serde(input.bars.first().map(|bar| bar.date).filter(|first| terms.start.is_some_and(|start| start < *first))),
        moved => input.moved,
        unfinished => input.unfinished,
        as_traded => input.raw_closes.is_some(),
        set_aside => report.set_aside,
        unused => unused.join("、"),
    };
    render("stock_backtest", context)
}

fn last<T>(items: &[T], most: usize) -> &[T] {
    &items[items.len().saturating_sub(most)..]
}

fn performance(it: &Performance) -> Value {
    context! {
        start => it.start.to_string(),
        end => it.end.to_string(),
        final_equity => fixed(it.final_equity, 2),
        total => signed(it.total_return_pct),
        annual => it.annual_return_pct.and_then(signed),
        buy_hold => signed(it.buy_hold_return_pct),
        drawdown => fixed(it.max_drawdown_pct, 2),
        sharpe => it.sharpe.and_then(|sharpe| fixed(sharpe, 2)),
        win_rate => it.win_rate_pct.and_then(|rate| fixed(rate, 1)),
        wins => it.wins,
        round_trips => it.round_trips,
        fees => figures::price(it.fees),
    }
}

fn trade(fill: &Fill) -> Value {
    context! {
        date => fill.date.to_string(),
        side => Serde(fill.side),
        shares => fill.shares,
        price => price(fill.price),
        fee => figures::price(fill.fees.total()),
        profit => fill.profit.and_then(signed),
    }
}

fn miss(miss: &Miss) -> Value {
    context!(date => miss.date.to_string(), side => Serde(miss.side), reason => reason(miss.reason))
}

fn price(value: f64) -> Option<String> {
    rounded(value, 4).map(figures::price)
}

fn signed(value: f64) -> Option<String> {
    rounded(value, 2).map(figures::signed)
}

pub(super) fn refusal(error: BacktestError, input: Option<&Input>) -> ToolError {
    let why = match error {
        BacktestError::OutOfRange { name, value, least, most } => {
            return ToolError::new(format!(
                "{name} 必须在 {least} 到 {most} 之间，现在是 {value}。"
            ));
        }
        BacktestError::OutOfOrder { lower: (lower, a), upper: (upper, b) } => {
            return ToolError::new(format!("{lower}（{a}）必须小于 {upper}（{b}）。"));
        }
        BacktestError::ShortHistory { needed, found } => format!(
            "历史数据不足：这组参数至少需要 {needed} 根日线，只有 {found} 根。请缩短指标周期，或提供更长的历史。"
        ),
        BacktestError::ShortPeriod { needed, found } => format!(
            "回测区间内的数据不足：至少需要 {needed} 个交易日，只有 {found} 个。请调整 start_date 和 end_date。"
        ),
        BacktestError::NothingToChoose => {
            "无法寻优：没有一组参数在区间的前 70% 内成交（没有信号，或 initial_cash 不够买一手）。"
                .into()
        }
    };
    ToolError::new(input.map_or_else(String::new, |input| format!("{}\n", input.header)) + &why)
}
