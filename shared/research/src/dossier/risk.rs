//! How far the price has swung and fallen.

use serde::Serialize;
use xclaw_finance::Bar;

const YEAR: usize = 250;

/// What the bars are too few for is `None`. Falls are positive numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Risk {
    /// How many bars the falls are measured over.
    pub days: usize,
    pub volatility_20_pct: Option<f64>,
    pub volatility_60_pct: Option<f64>,
    pub max_drawdown_pct: Option<f64>,
    /// The last close under the highest.
    pub drawdown_pct: Option<f64>,
    pub worst_day_pct: Option<f64>,
    pub atr14: Option<f64>,
}

impl Risk {
    pub(super) fn of(bars: &[Bar]) -> Self {
        let bars = &bars[bars.len().saturating_sub(YEAR)..];
        let pairs = || bars.iter().zip(bars.iter().skip(1));
        let returns: Vec<_> = pairs().map(|(before, bar)| bar.close / before.close - 1.0).collect();
        let ranges =
            pairs().map(|(before, bar)| bar.high.max(before.close) - bar.low.min(before.close));
        let ranges: Vec<_> = ranges.collect();
        let mut peak = bars.first().map_or(0.0, |bar| bar.close);
        let falls = pairs().map(|(_, bar)| {
            peak = peak.max(bar.close);
            (1.0 - bar.close / peak) * 100.0
        });
        let falls: Vec<_> = falls.collect();
        Self {
            days: bars.len(),
            volatility_20_pct: returns.last_chunk::<20>().map(|it| volatility_pct(it)),
            volatility_60_pct: returns.last_chunk::<60>().map(|it| volatility_pct(it)),
            max_drawdown_pct: falls.iter().copied().reduce(f64::max),
            drawdown_pct: falls.last().copied(),
            worst_day_pct: returns.iter().map(|it| (0.0 - it * 100.0).max(0.0)).reduce(f64::max),
            atr14: ranges.last_chunk::<14>().map(|it| it.iter().sum::<f64>() / 14.0),
        }
    }
}

/// The sample deviation, over a year of 252 days.
fn volatility_pct(returns: &[f64]) -> f64 {
    let count = returns.len() as f64;
    let mean = returns.iter().sum::<f64>() / count;
    let squares: f64 = returns.iter().map(|it| (it - mean).powi(2)).sum();
    (squares / (count - 1.0) * 252.0).sqrt() * 100.0
}
