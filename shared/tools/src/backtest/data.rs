//! The result for programs.

use serde_json::{Value, json};
use xclaw_finance::backtest::{EquityPoint, Fill, Miss, Obstacle, Performance};

use super::Outcome;
use crate::figures::{self, rounded};

pub(super) fn result(Outcome { input, terms, report, sweep }: &Outcome) -> Value {
    let position = (report.shares > 0).then(|| {
        let value = report.shares as f64 * report.last_close;
        json!({"shares": report.shares, "price": price(report.last_close), "value": cents(value)})
    });
    let own = json!({
        "market": terms.rules.market(),
        "strategy": report.strategy,
        "initial_cash": cents(terms.initial_cash),
        "costs": terms.commission.is_some(),
        "lot": terms.rules.lot(),
        "bars": report.curve.len(),
        "warm_up_bars": report.warm_up,
        "suspended_bars": report.set_aside,
        "as_traded": input.raw_closes.is_some(),
        "trades": Value::from_iter(report.fills.iter().map(trade)),
        "unfilled": Value::from_iter(report.misses.iter().map(unfilled)),
        "open_position": position,
        "pending": report.pending.map(|(side, date)| json!({"side": side, "signal_date": date})),
        "sweep": sweep.map(|(tried, earlier)| json!({"tried": tried, "in_sample": performance(&earlier)})),
    });
    let parts = [&input.facts, &performance(&report.performance), &own];
    Value::Object(
        parts
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}

pub(super) fn curve(points: &[EquityPoint]) -> Value {
    let point = |it: &EquityPoint| json!({"date": it.date, "equity": cents(it.equity), "buy_hold": cents(it.buy_hold)});
    points.iter().map(point).collect()
}

fn performance(it: &Performance) -> Value {
    json!({
        "start_date": it.start,
        "end_date": it.end,
        "final_equity": cents(it.final_equity),
        "total_return_pct": cents(it.total_return_pct),
        "annual_return_pct": it.annual_return_pct.map(cents),
        "buy_hold_return_pct": cents(it.buy_hold_return_pct),
        "max_drawdown_pct": cents(it.max_drawdown_pct),
        "sharpe": it.sharpe.map(cents),
        "round_trips": it.round_trips,
        "win_rate_pct": it.win_rate_pct.map(cents),
        "fees": figures::json(Some(it.fees)),
    })
}

fn trade(fill: &Fill) -> Value {
    json!({
        "signal_date": fill.signal_date,
        "date": fill.date,
        "side": fill.side,
        "price": price(fill.price),
        "shares": fill.shares,
        "fee": figures::json(Some(fill.fees.total())),
        "commission": figures::json(Some(fill.fees.commission)),
        "stamp_duty": figures::json(Some(fill.fees.stamp_duty)),
        "other_fees": figures::json(Some(fill.fees.other)),
        "cash": cents(fill.cash),
        "profit": fill.profit.map(cents),
    })
}

fn unfilled(miss: &Miss) -> Value {
    json!({"date": miss.date, "side": miss.side, "reason": reason(miss.reason)})
}

pub(super) fn reason(obstacle: Obstacle) -> &'static str {
    match obstacle {
        Obstacle::PriceLimit => "price_limit",
        Obstacle::Suspended => "suspended",
        Obstacle::Cash { .. } => "cash",
    }
}

fn cents(value: f64) -> Value {
    json!(figures::json(rounded(value, 2)))
}

/// With enough places to work out a trade's amount to the cent.
fn price(value: f64) -> Value {
    json!(figures::json(rounded(value, 8)))
}
