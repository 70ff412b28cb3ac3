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
/// `raw_closes`, one for each bar, bring an estimated amount back to the prices that were paid.
pub fn liquidity(adjusted: &[Bar], warm_up: usize, raw_closes: Option<&[f64]>) -> Liquidity {
    let bars = adjusted.get(warm_up..).unwrap_or_default();
    let amount = |at: usize| {
        let bar = &adjusted[at];
        let paid = raw_closes.and_then(|closes| closes.get(at)).map_or(1.0, |raw| raw / bar.close);
        let typical = (bar.high + bar.low + bar.close) / 3.0 * paid;
        bar.amount.or(bar.volume.map(|shares| shares as f64 * typical))
    };
    let mut amounts: Vec<_> = (warm_up..adjusted.len()).filter_map(amount).collect();
    amounts.sort_by(f64::total_cmp);
    let middle = amounts.get(amounts.len().saturating_sub(1) / 2..=amounts.len() / 2);
    let volumes: Vec<_> = bars.iter().filter_map(|bar| bar.volume).collect();
    let with_previous = warm_up.max(1)..adjusted.len();
    let impact = |at: usize| {
        let amount = amount(at).filter(|amount| *amount > 0.0)?;
        Some((adjusted[at].close / adjusted[at - 1].close - 1.0).abs() * 100.0 / (amount / 1e8))
    };
    let range = |at: usize| (adjusted[at].high - adjusted[at].low) / adjusted[at - 1].close * 100.0;
    let idle = volumes.iter().filter(|volume| **volume == 0).count();
    Liquidity {
        days: bars.len(),
        mean_volume: mean(volumes.iter().map(|volume| *volume as f64)),
        mean_amount: mean(amounts.iter().copied()),
        median_amount: mean(middle.into_iter().flatten().copied()),
        estimated_days: amounts.len() - bars.iter().filter(|bar| bar.amount.is_some()).count(),
        amihud: mean(with_previous.clone().filter_map(impact)),
        mean_range_pct: mean(with_previous.map(range)),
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
