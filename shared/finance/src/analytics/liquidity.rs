//! How much of a security trades, and how far trading moves its price.

use crate::Bar;

/// Each mean is over the days that have its figure, and is `None` when none has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Liquidity {
    pub days: usize,
    /// In shares.
    pub mean_volume: Option<f64>,
    pub mean_amount: Option<f64>,
    pub median_amount: Option<f64>,
    /// Days with no amount of their own, for which it is volume × (high + low + close) ÷ 3.
    pub estimated_days: usize,
    /// Amihud's illiquidity: the mean move, in per cent, for each 100 million traded in a day.
    pub amihud: Option<f64>,
    /// The mean of (high − low) ÷ the previous close, in per cent.
    pub mean_range_pct: Option<f64>,
    /// `None` when no day's volume is known.
    pub zero_volume_days: Option<usize>,
    pub unknown_volume_days: usize,
}

/// `adjusted` is adjusted in proportion, and its first `warm_up` bars only supply a previous close.
/// Missing amounts are estimated from `unadjusted`, since an adjusted price is not what was paid.
pub fn liquidity(adjusted: &[Bar], warm_up: usize, unadjusted: &[Bar]) -> Liquidity {
    let bars = adjusted.get(warm_up..).unwrap_or_default();
    let estimate = |bar: &Bar| {
        let paid = unadjusted[unadjusted.binary_search_by_key(&bar.date, |bar| bar.date).ok()?];
        Some(paid.volume? as f64 * (paid.high + paid.low + paid.close) / 3.0)
    };
    let amount = |bar: &Bar| bar.amount.or_else(|| estimate(bar));
    let mut amounts: Vec<_> = bars.iter().filter_map(amount).collect();
    amounts.sort_by(f64::total_cmp);
    let middle = amounts.get(amounts.len().saturating_sub(1) / 2..=amounts.len() / 2);
    let volumes: Vec<_> = bars.iter().filter_map(|bar| bar.volume).collect();
    let pairs = || adjusted.windows(2).skip(warm_up.saturating_sub(1));
    let impact = |pair: &[Bar]| {
        let amount = amount(&pair[1]).filter(|amount| *amount > 0.0)?;
        Some((pair[1].close / pair[0].close - 1.0).abs() * 100.0 / (amount / 1e8))
    };
    let idle = volumes.iter().filter(|volume| **volume == 0).count();
    Liquidity {
        days: bars.len(),
        mean_volume: mean(volumes.iter().map(|volume| *volume as f64)),
        mean_amount: mean(amounts.iter().copied()),
        median_amount: mean(middle.into_iter().flatten().copied()),
        estimated_days: amounts.len() - bars.iter().filter(|bar| bar.amount.is_some()).count(),
        amihud: mean(pairs().filter_map(impact)),
        mean_range_pct: mean(pairs().map(|two| (two[1].high - two[1].low) / two[0].close * 100.0)),
        zero_volume_days: (!volumes.is_empty()).then_some(idle),
        unknown_volume_days: bars.len() - volumes.len(),
    }
}

impl Liquidity {
    /// The share of `float_shares` that changes hands in a day, in per cent.
    pub fn turnover_pct(&self, float_shares: f64) -> Option<f64> {
        self.mean_volume.filter(|_| float_shares > 0.0).map(|volume| volume / float_shares * 100.0)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
