//! Where the price stands against its averages and its recent range.

use serde::Serialize;
use xclaw_finance::Bar;
use xclaw_finance::indicators::{Macd, ma, macd, rsi};

/// Averages that differ by less than this share are level: the rest is a float's noise.
const LEVEL: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    Up,
    Sideways,
    Down,
}

impl Direction {
    /// Up when in every pair the first is the higher, and down when it is the lower.
    fn of(pairs: [(f64, f64); 2]) -> Self {
        if pairs.iter().all(|(a, b)| a / b > 1.0 + LEVEL) {
            Self::Up
        } else if pairs.iter().all(|(a, b)| a / b < 1.0 - LEVEL) {
            Self::Down
        } else {
            Self::Sideways
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Trend {
    pub close: f64,
    pub direction: Direction,
    /// The order of MA5, MA10 and MA20.
    pub alignment: Direction,
    pub ma5: f64,
    pub ma10: f64,
    pub ma20: f64,
    pub ma60: Option<f64>,
    /// Over five bars.
    pub ma20_slope_pct: f64,
    /// The close over MA5.
    pub bias_pct: f64,
    pub change_1_pct: f64,
    pub change_5_pct: f64,
    pub change_20_pct: f64,
    pub change_60_pct: Option<f64>,
    /// The last volume over the mean of the five before it. Not for a day that is still trading.
    pub volume_ratio: Option<f64>,
    pub low_20: f64,
    pub high_20: f64,
    pub macd: Option<Macd>,
    pub rsi14: Option<f64>,
}

impl Trend {
    /// `None` under 25 bars.
    pub(super) fn of(bars: &[Bar], unfinished: bool) -> Option<Self> {
        let closes = closes(bars);
        let close = *closes.last()?;
        let mean = |period, ago| ma(&closes, period).into_iter().nth_back(ago).flatten();
        let (ma5, ma10, ma20, earlier) = (mean(5, 0)?, mean(10, 0)?, mean(20, 0)?, mean(20, 5)?);
        let month = bars.last_chunk::<20>()?;
        Some(Self {
            close,
            direction: Direction::of([(close, ma20), (ma20, earlier)]),
            alignment: Direction::of([(ma5, ma10), (ma10, ma20)]),
            ma5,
            ma10,
            ma20,
            ma60: mean(60, 0),
            ma20_slope_pct: (ma20 / earlier - 1.0) * 100.0,
            bias_pct: (close / ma5 - 1.0) * 100.0,
            change_1_pct: change_pct(bars, 1)?,
            change_5_pct: change_pct(bars, 5)?,
            change_20_pct: change_pct(bars, 20)?,
            change_60_pct: change_pct(bars, 60),
            volume_ratio: volume_ratio(bars).filter(|_| !unfinished),
            low_20: month.iter().map(|bar| bar.low).fold(f64::INFINITY, f64::min),
            high_20: month.iter().map(|bar| bar.high).fold(0.0, f64::max),
            macd: macd(&closes, 12, 26, 9).pop().flatten(),
            rsi14: rsi(&closes, 14).pop().flatten(),
        })
    }
}

pub(super) fn closes(bars: &[Bar]) -> Vec<f64> {
    bars.iter().map(|bar| bar.close).collect()
}

pub(super) fn change_pct(bars: &[Bar], days: usize) -> Option<f64> {
    Some((bars.last()?.close / bars.iter().nth_back(days)?.close - 1.0) * 100.0)
}

fn volume_ratio(bars: &[Bar]) -> Option<f64> {
    let [before @ .., last] = bars.last_chunk::<6>()?;
    let volume = |bar: &Bar| bar.volume.filter(|shares| *shares > 0).map(|shares| shares as f64);
    Some(volume(last)? * 5.0 / before.iter().map(volume).sum::<Option<f64>>()?)
}
