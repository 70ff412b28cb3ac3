//! What a backtest did, and the figures that follow from it.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::Strategy;
use crate::rules::{Fees, Side};

const TRADING_DAYS_A_YEAR: f64 = 252.0;
/// A few days' return compounded over a year says nothing.
const FEWEST_DAYS_TO_ANNUALISE: f64 = 30.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub strategy: Strategy,
    /// At every close of the period. There are at least two.
    pub curve: Vec<EquityPoint>,
    pub fills: Vec<Fill>,
    pub misses: Vec<Miss>,
    /// An order that waits for the open after the last bar, with the date of its signal.
    pub pending: Option<(Side, Date)>,
    /// The shares that are still held.
    pub shares: u64,
    pub last_close: f64,
    /// How many bars came before the period.
    pub warm_up: usize,
    /// How many bars of the whole series were suspensions.
    pub set_aside: usize,
    pub performance: Performance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EquityPoint {
    pub date: Date,
    pub equity: f64,
    /// The initial cash, had it followed the close since the first day.
    pub buy_hold: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    pub signal_date: Date,
    pub date: Date,
    pub side: Side,
    /// As it really traded where the series knows that, and else adjusted. So are the shares.
    pub price: f64,
    pub shares: u64,
    pub fees: Fees,
    /// What is left afterwards.
    pub cash: f64,
    /// Of a sale, after its own fees and the purchase's.
    pub profit: Option<f64>,
}

/// An open at which an order did not fill.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    pub date: Date,
    pub side: Side,
    pub reason: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The order waits for the next open.
    PriceLimit,
    /// The order waits for the next open.
    Suspended,
    /// The order is dropped. The smallest purchase would have had this `cost`.
    Cash { cost: f64 },
}

/// What is undefined is `None`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Performance {
    pub start: Date,
    pub end: Date,
    pub final_equity: f64,
    pub total_return_pct: f64,
    /// Compounded over calendar days.
    pub annual_return_pct: Option<f64>,
    pub buy_hold_return_pct: f64,
    /// The deepest fall from a peak of closing equity, as a positive number.
    pub max_drawdown_pct: f64,
    /// Of daily returns, with no risk-free rate.
    pub sharpe: Option<f64>,
    pub round_trips: usize,
    pub wins: usize,
    pub win_rate_pct: Option<f64>,
    pub fees: Decimal,
}

impl Performance {
    pub(super) fn of(curve: &[EquityPoint], fills: &[Fill]) -> Option<Self> {
        let [first, .., last] = curve else { return None };
        let growth = last.equity / first.equity;
        let days = last.date.duration_since(first.date).as_hours() as f64 / 24.0;
        let annual = (growth.powf(365.25 / days) - 1.0) * 100.0;
        let profits = fills.iter().filter_map(|fill| fill.profit);
        let round_trips = profits.clone().count();
        let wins = profits.filter(|profit| *profit >= 0.005).count();
        Some(Self {
            start: first.date,
            end: last.date,
            final_equity: last.equity,
            total_return_pct: (growth - 1.0) * 100.0,
            annual_return_pct: (days >= FEWEST_DAYS_TO_ANNUALISE && annual.is_finite())
                .then_some(annual),
            buy_hold_return_pct: (last.buy_hold / first.buy_hold - 1.0) * 100.0,
            max_drawdown_pct: drawdown(curve) * 100.0,
            sharpe: sharpe(curve),
            round_trips,
            wins,
            win_rate_pct: (round_trips > 0).then(|| 100.0 * wins as f64 / round_trips as f64),
            fees: fills.iter().map(|fill| fill.fees.total()).sum(),
        })
    }
}

fn drawdown(curve: &[EquityPoint]) -> f64 {
    let mut peak = 0.0;
    let falls = curve.iter().map(|point| {
        peak = point.equity.max(peak);
        1.0 - point.equity / peak
    });
    falls.fold(0.0, f64::max)
}

fn sharpe(curve: &[EquityPoint]) -> Option<f64> {
    let returns = curve.windows(2).map(|days| days[1].equity / days[0].equity - 1.0);
    let count = returns.len() as f64;
    let mean = returns.clone().sum::<f64>() / count;
    let deviation = (returns.map(|it| (it - mean).powi(2)).sum::<f64>() / count).sqrt();
    (deviation > 1e-12).then(|| mean / deviation * TRADING_DAYS_A_YEAR.sqrt())
}
