//! The strategies, and the signal that each gives at every close.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::BacktestError;
use crate::Bar;
use crate::indicators::{boll, ma, macd, range, rsi};
use crate::rules::Side;

/// Fields are named as the tool's arguments are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum Strategy {
    /// Buys when the fast mean crosses above the slow one, and sells when it crosses below.
    SmaCross { fast_period: usize, slow_period: usize },
    /// Buys below one level and sells above the other.
    Rsi { rsi_period: usize, rsi_oversold: f64, rsi_overbought: f64 },
    /// Buys when DIF crosses above DEA, and sells when it crosses below.
    Macd { fast_period: usize, slow_period: usize, signal_period: usize },
    /// Buys at a close under the lower band, and sells at one over the upper.
    Bollinger { boll_period: usize, boll_width: f64 },
    /// Buys at a close above the previous highs, and sells at one below the previous lows.
    Breakout { entry_period: usize, exit_period: usize },
}

// A doc comment would become part of a tool's schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StrategyKind {
    #[default]
    SmaCross,
    Rsi,
    Macd,
    Bollinger,
    Breakout,
}

impl StrategyKind {
    /// The strategy with its default settings.
    pub fn usual(self) -> Strategy {
        match self {
            Self::SmaCross => Strategy::SmaCross { fast_period: 10, slow_period: 30 },
            Self::Rsi => Strategy::Rsi { rsi_period: 14, rsi_oversold: 30.0, rsi_overbought: 70.0 },
            Self::Macd => Strategy::Macd { fast_period: 12, slow_period: 26, signal_period: 9 },
            Self::Bollinger => Strategy::Bollinger { boll_period: 20, boll_width: 2.0 },
            Self::Breakout => Strategy::Breakout { entry_period: 20, exit_period: 10 },
        }
    }
}

impl Strategy {
    pub const LONGEST_PERIOD: usize = 500;

    pub fn check(&self) -> Result<(), BacktestError> {
        let within = |name, value: f64, least: f64, most: f64| match value {
            _ if (least..=most).contains(&value) => Ok(()),
            _ => Err(BacktestError::OutOfRange { name, value, least, most }),
        };
        let period = |name, value: usize, least| {
            within(name, value as f64, least, Self::LONGEST_PERIOD as f64)
        };
        let ordered = |lower: (&'static str, f64), upper: (&'static str, f64)| match lower.1 {
            value if value < upper.1 => Ok(()),
            _ => Err(BacktestError::OutOfOrder { lower, upper }),
        };
        let pair = |fast, slow| {
            ordered(("fast_period", fast as f64), ("slow_period", slow as f64))?;
            period("fast_period", fast, 1.0).and(period("slow_period", slow, 2.0))
        };
        match *self {
            Self::SmaCross { fast_period, slow_period } => pair(fast_period, slow_period),
            Self::Macd { fast_period, slow_period, signal_period } => {
                pair(fast_period, slow_period).and(period("signal_period", signal_period, 2.0))
            }
            Self::Rsi { rsi_period, rsi_oversold, rsi_overbought } => {
                period("rsi_period", rsi_period, 2.0)
                    .and(within("rsi_oversold", rsi_oversold, 0.0, 100.0))
                    .and(within("rsi_overbought", rsi_overbought, 0.0, 100.0))
                    .and(ordered(
                        ("rsi_oversold", rsi_oversold),
                        ("rsi_overbought", rsi_overbought),
                    ))
            }
            Self::Bollinger { boll_period, boll_width } => period("boll_period", boll_period, 2.0)
                .and(within("boll_width", boll_width, 0.1, 10.0)),
            Self::Breakout { entry_period, exit_period } => period(
                "entry_period",
                entry_period,
                1.0,
            )
            .and(period("exit_period", exit_period, 1.0)),
        }
    }

    /// How many bars go by before one can give a signal.
    pub fn lookback(&self) -> usize {
        match *self {
            Self::SmaCross { slow_period, .. } | Self::Macd { slow_period, .. } => slow_period,
            Self::Rsi { rsi_period, .. } => rsi_period,
            Self::Bollinger { boll_period, .. } => boll_period.saturating_sub(1),
            Self::Breakout { entry_period, exit_period } => entry_period.max(exit_period),
        }
    }

    /// Whether its indicator remembers where the series began.
    pub fn is_smoothed(&self) -> bool {
        matches!(self, Self::Rsi { .. } | Self::Macd { .. })
    }

    pub(super) fn signals(&self, bars: &[Bar]) -> Vec<Option<Side>> {
        let closes: Vec<_> = bars.iter().map(|bar| bar.close).collect();
        match *self {
            Self::SmaCross { fast_period, slow_period } => {
                let lines = ma(&closes, fast_period).into_iter().zip(ma(&closes, slow_period));
                crosses(lines.map(|(fast, slow)| Some(fast? - slow?)), &closes)
            }
            Self::Macd { fast_period, slow_period, signal_period } => {
                let lines = macd(&closes, fast_period, slow_period, signal_period);
                crosses(lines.into_iter().map(|macd| macd.map(|it| it.dif - it.dea)), &closes)
            }
            Self::Rsi { rsi_period, rsi_oversold, rsi_overbought } => (rsi(&closes, rsi_period))
                .into_iter()
                .map(|rsi| signal(rsi? < rsi_oversold, rsi? > rsi_overbought))
                .collect(),
            Self::Bollinger { boll_period, boll_width } => (boll(&closes, boll_period, boll_width))
                .into_iter()
                .zip(&closes)
                .map(|(bands, &close)| {
                    signal(clear(bands?.lower - close, close), clear(close - bands?.upper, close))
                })
                .collect(),
            Self::Breakout { entry_period, exit_period } => (0..bars.len())
                .map(|at| {
                    let before = |period| Some(range(&bars[at.checked_sub(period)?..at]));
                    let ((_, high), (low, _)) = (before(entry_period)?, before(exit_period)?);
                    signal(closes[at] > high, closes[at] < low)
                })
                .collect(),
        }
    }
}

fn signal(buy: bool, sell: bool) -> Option<Side> {
    buy.then_some(Side::Buy).or(sell.then_some(Side::Sell))
}

/// Two means of one flat price differ in their last bits, and that is no signal.
fn clear(gap: f64, price: f64) -> bool {
    gap > price * 1e-10
}

/// A cross is the first close on one side after a close that was not on it.
fn crosses(gaps: impl Iterator<Item = Option<f64>>, closes: &[f64]) -> Vec<Option<Side>> {
    let mut last = None;
    let crosses = gaps.zip(closes).map(|(gap, &close)| {
        let side = signal(clear(gap?, close), clear(-gap?, close));
        let before = last.replace(side)?;
        side.filter(|_| side != before)
    });
    crosses.collect()
}
