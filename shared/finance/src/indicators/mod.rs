//! Technical indicators as Chinese terminals define them.
//!
//! Each function gives one value for every bar, computed from that bar and earlier ones alone.
//! A value is `None` until a whole period has been seen.

#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::Bar;

/// After this many bars, the smoothed indicators no longer depend on where the series began.
pub const WARM_UP: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Macd {
    pub dif: f64,
    pub dea: f64,
    /// Twice the gap between the two, where Western charts show it once.
    pub bar: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Kdj {
    pub k: f64,
    pub d: f64,
    pub j: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Boll {
    pub upper: f64,
    pub mid: f64,
    pub lower: f64,
}

/// The mean of the last `period` values.
pub fn ma(values: &[f64], period: usize) -> Vec<Option<f64>> {
    let mut sum = 0.0;
    let means = values.iter().enumerate().map(|(at, value)| {
        sum += value - at.checked_sub(period).map_or(0.0, |gone| values[gone]);
        (period > 0 && at + 1 >= period).then(|| sum / period as f64)
    });
    means.collect()
}

pub fn macd(closes: &[f64], fast: usize, slow: usize, signal: usize) -> Vec<Option<Macd>> {
    let ema = |period| Smoothed::new(2.0 / (period as f64 + 1.0));
    let (mut fast_line, mut slow_line, mut signal_line) = (ema(fast), ema(slow), ema(signal));
    let values = closes.iter().enumerate().map(|(at, &close)| {
        let dif = fast_line.next(close) - slow_line.next(close);
        let dea = signal_line.next(dif);
        (at + 1 >= slow).then_some(Macd { dif, dea, bar: 2.0 * (dif - dea) })
    });
    values.collect()
}

/// Also `None` while the price has never moved.
pub fn rsi(closes: &[f64], period: usize) -> Vec<Option<f64>> {
    let weight = 1.0 / period.max(1) as f64;
    let (mut gains, mut moves) = (Smoothed::new(weight), Smoothed::new(weight));
    let values = closes.iter().enumerate().map(|(at, close)| {
        let change = close - closes[at.checked_sub(1)?];
        let (gain, movement) = (gains.next(change.max(0.0)), moves.next(change.abs()));
        (at >= period && movement > 0.0).then(|| 100.0 * (gain / movement))
    });
    values.collect()
}

/// KDJ (9, 3, 3). Nine bars at one price have no RSV, and leave it as it was.
pub fn kdj(bars: &[Bar]) -> Vec<Option<Kdj>> {
    let (mut k_line, mut d_line) = (Smoothed::new(1.0 / 3.0), Smoothed::new(1.0 / 3.0));
    let mut last = None;
    let values = (0..bars.len()).map(|at| {
        let (low, high) = range(window(bars, at, 9)?);
        if high > low {
            let k = k_line.next(100.0 * (bars[at].close - low) / (high - low));
            let d = d_line.next(k);
            last = Some(Kdj { k, d, j: 3.0 * k - 2.0 * d });
        }
        last
    });
    values.collect()
}

/// The mean, with bands `width` sample standard deviations away.
pub fn boll(closes: &[f64], period: usize, width: f64) -> Vec<Option<Boll>> {
    let values = (0..closes.len()).map(|at| {
        let closes = window(closes, at, period).filter(|_| period > 1)?;
        let mid = closes.iter().sum::<f64>() / period as f64;
        let squares: f64 = closes.iter().map(|close| (close - mid).powi(2)).sum();
        let reach = width * (squares / (period - 1) as f64).sqrt();
        Some(Boll { upper: mid + reach, mid, lower: mid - reach })
    });
    values.collect()
}

/// The `period` items that end with the one at `last`.
fn window<T>(items: &[T], last: usize, period: usize) -> Option<&[T]> {
    items.get((last + 1).checked_sub(period)?..=last)
}

/// The lowest low and the highest high.
pub(crate) fn range(bars: &[Bar]) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), bar: &Bar| (low.min(bar.low), high.max(bar.high));
    bars.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// An exponential average that starts at its first value. TA-Lib starts from a mean instead.
struct Smoothed {
    weight: f64,
    value: Option<f64>,
}

impl Smoothed {
    fn new(weight: f64) -> Self {
        Self { weight, value: None }
    }

    fn next(&mut self, new: f64) -> f64 {
        *self.value.insert(self.value.map_or(new, |old| old + self.weight * (new - old)))
    }
}
