//! How closely two securities' returns move together.

use jiff::civil::Date;

use crate::{Bar, Period};

/// Returns that vary by less than this differ only by the noise of adjusting.
const FLAT: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correlation {
    /// Pearson's. `None` with too few samples, or when either side's returns never vary.
    pub coefficient: Option<f64>,
    /// The number of returns.
    pub samples: usize,
    /// The dates of the first and last closes used.
    pub span: Option<(Date, Date)>,
}

impl Correlation {
    pub const FEWEST_SAMPLES: usize = 5;
}

/// From daily bars, adjusted in proportion.
///
/// Dates are matched before returns are taken, so that after one market's holiday both returns
/// cover the same days. A week or month ends on its last day on which both traded.
pub fn correlation(one: &[Bar], other: &[Bar], period: Period) -> Correlation {
    let common = one.iter().filter_map(|bar| {
        let at = other.binary_search_by_key(&bar.date, |bar| bar.date).ok()?;
        Some((bar.date, [bar.close, other[at].close]))
    });
    let common: Vec<_> = common.collect();
    let periods = common.chunk_by(|(a, _), (b, _)| same(period, *a, *b));
    let closes: Vec<_> = periods.filter_map(<[_]>::last).collect();
    let [xs, ys] = [0, 1].map(|side| {
        closes.windows(2).map(|pair| pair[1].1[side] / pair[0].1[side] - 1.0).collect::<Vec<_>>()
    });
    Correlation {
        coefficient: pearson(&xs, &ys),
        samples: xs.len(),
        span: closes.first().zip(closes.last()).map(|(first, last)| (first.0, last.0)),
    }
}

fn same(period: Period, a: Date, b: Date) -> bool {
    let week = |date: Date| (date.iso_week_date().year(), date.iso_week_date().week());
    match period {
        Period::Daily => a == b,
        Period::Weekly => week(a) == week(b),
        Period::Monthly => a.first_of_month() == b.first_of_month(),
    }
}

fn pearson(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let count = xs.len() as f64;
    let covariance = |a: &[f64], b: &[f64]| {
        let [mean_a, mean_b] = [a, b].map(|values| values.iter().sum::<f64>() / count);
        a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f64>() / count
    };
    let (spread_x, spread_y) = (covariance(xs, xs).sqrt(), covariance(ys, ys).sqrt());
    (xs.len() >= Correlation::FEWEST_SAMPLES && spread_x > FLAT && spread_y > FLAT)
        .then(|| (covariance(xs, ys) / (spread_x * spread_y)).clamp(-1.0, 1.0))
}
