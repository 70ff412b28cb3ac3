//! A long-only, all-in backtest over daily bars: a signal at one close fills at the next open.
//!
//! There is one fill a day at most, so a purchase is never sold on its own day (T+1).

mod account;
mod report;
mod strategy;
mod sweep;
#[cfg(test)]
mod tests;

use jiff::civil::Date;

use account::Account;
pub use report::{EquityPoint, Fill, Miss, Obstacle, Performance, Report};
pub use strategy::{Strategy, StrategyKind};
pub use sweep::{Sweep, sweep};

use crate::Bar;
use crate::rules::{Commission, Rules, Side};

pub const USUAL_CASH: f64 = 1_000_000.0;

/// Everything but the bars and the strategy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub rules: Rules,
    pub initial_cash: f64,
    /// `None` removes every fee and tax, and no other rule.
    pub commission: Option<Commission>,
    /// Earlier bars only warm the indicators up.
    pub start: Option<Date>,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BacktestError {
    #[error("{name} is {value}, and must be from {least} to {most}")]
    OutOfRange { name: &'static str, value: f64, least: f64, most: f64 },
    #[error("{} must be below {}", .lower.0, .upper.0)]
    OutOfOrder { lower: (&'static str, f64), upper: (&'static str, f64) },
    #[error("the strategy needs {needed} bars, and there are {found}")]
    ShortHistory { needed: usize, found: usize },
    #[error("the period needs {needed} bars, and has {found}")]
    ShortPeriod { needed: usize, found: usize },
    #[error("no setting traded in the earlier part of the period")]
    NothingToChoose,
}

/// Daily bars, oldest first and adjusted by multiplication.
#[derive(Clone, Debug, Default)]
pub struct Series {
    bars: Vec<Bar>,
    unadjusted_closes: Vec<Option<f64>>,
    suspended: Vec<Date>,
}

impl Series {
    /// Takes each bar with its close as it really traded, where that is known. A bar with no
    /// trade is a suspension, and is set aside so that it counts in no indicator.
    pub fn new(days: impl IntoIterator<Item = (Bar, Option<f64>)>) -> Self {
        let mut series = Self::default();
        let (bars, closes): (Vec<_>, Vec<_>) = days.into_iter().unzip();
        for ((&bar, unadjusted_close), idle) in bars.iter().zip(closes).zip(Bar::suspensions(&bars))
        {
            if idle {
                series.suspended.push(bar.date);
            } else {
                series.bars.push(bar);
                series.unadjusted_closes.push(unadjusted_close);
            }
        }
        series
    }

    /// A day's adjusted prices over its real ones.
    fn factor(&self, at: usize) -> Option<f64> {
        self.unadjusted_closes[at].map(|real| self.bars[at].close / real)
    }

    /// An adjusted `price` as it traded on that day, or unchanged where that is not known.
    fn as_traded(&self, at: usize, price: f64) -> f64 {
        // No exchange has a finer tick, so further places are the adjustment's noise.
        self.factor(at).map_or(price, |factor| ((price / factor * 1e4).round() / 1e4).max(1e-4))
    }

    fn first_on(&self, start: Option<Date>) -> usize {
        self.bars.partition_point(|bar| Some(bar.date) < start)
    }

    fn suspended_between(&self, after: Date, before: Date) -> &[Date] {
        let count = |day| self.suspended.partition_point(|suspended| *suspended < day);
        self.suspended.get(count(after)..count(before)).unwrap_or_default()
    }
}

pub fn run(series: &Series, strategy: Strategy, terms: &Terms) -> Result<Report, BacktestError> {
    simulate(series, series.first_on(terms.start)..series.bars.len(), strategy, terms)
}

fn simulate(
    series: &Series,
    period: std::ops::Range<usize>,
    strategy: Strategy,
    terms: &Terms,
) -> Result<Report, BacktestError> {
    check(strategy, terms, period.end)?;
    let bars = &series.bars[..period.end];
    let signals = strategy.signals(bars);
    let mut account = Account::new(terms);
    let (mut fills, mut misses) = (Vec::new(), Vec::new());
    let mut curve = Vec::with_capacity(period.len());
    let mut pending = None::<(Side, Date)>;

    for at in period.clone() {
        let bar = &bars[at];
        let open = series.as_traded(at, bar.open);
        if let Some(factor) = series.factor(at) {
            account.carry(factor, bars[at.saturating_sub(1)].close / factor);
            // A consolidation can leave less than one share, which is paid out.
            pending = pending.filter(|(side, _)| *side == Side::Buy || account.shares > 0);
        }
        if let Some((side, signal_date)) = pending {
            let previous = &bars[at - 1];
            let miss = |date, reason| Miss { date, side, reason };
            let suspended = series.suspended_between(previous.date, bar.date);
            misses.extend(suspended.iter().map(|date| miss(*date, Obstacle::Suspended)));
            if terms.rules.opens_at_limit(side, bar, previous.close, series.unadjusted_closes[at]) {
                misses.push(miss(bar.date, Obstacle::PriceLimit));
            } else if let Some(fill) = account.trade(side, signal_date, bar.date, open) {
                fills.push(fill);
                pending = None;
            } else {
                let cost = account.cost(bar.date, open, terms.rules.lot().least);
                misses.push(miss(bar.date, Obstacle::Cash { cost }));
                pending = None;
            }
        }
        if let Some(side) = signals[at] {
            let possible = (side == Side::Sell) == (account.shares > 0);
            // The opposite signal withdraws an order that is still waiting.
            pending = if possible { pending.or(Some((side, bar.date))) } else { None };
        }
        curve.push(EquityPoint {
            date: bar.date,
            equity: account.cash + account.shares as f64 * series.as_traded(at, bar.close),
            buy_hold: terms.initial_cash * (bar.close / bars[period.start].close),
        });
    }

    let performance = Performance::of(&curve, &fills)
        .ok_or(BacktestError::ShortPeriod { needed: 2, found: curve.len() })?;
    let last_close = series.as_traded(period.end - 1, bars[period.end - 1].close);
    let (shares, warm_up, set_aside) = (account.shares, period.start, series.suspended.len());
    Ok(Report {
        strategy,
        curve,
        fills,
        misses,
        pending,
        shares,
        last_close,
        warm_up,
        set_aside,
        performance,
    })
}

fn check(strategy: Strategy, terms: &Terms, found: usize) -> Result<(), BacktestError> {
    strategy.check()?;
    let (value, least, most) = (terms.initial_cash, 1.0, 1e12);
    // One bar gives the signal, and one more fills it.
    let needed = strategy.lookback() + 2;
    if !(least..=most).contains(&value) {
        Err(BacktestError::OutOfRange { name: "initial_cash", value, least, most })
    } else if found < needed {
        Err(BacktestError::ShortHistory { needed, found })
    } else {
        Ok(())
    }
}
