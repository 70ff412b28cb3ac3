//! Synthetic prices.

use jiff::ToSpan;
use jiff::civil::date;
use xclaw_finance::Bar;

/// A random walk from 50, with a bar on each weekday.
pub(crate) fn bars(seed: u64, count: usize) -> Vec<Bar> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut moved =
        |price: f64, least: f64, most: f64| price * (least + random.f64() * (most - least));
    let days = date(2010, 1, 4).series(1.day());
    let mut close = 50.0;
    let bars = days.filter(|day| day.weekday().to_monday_one_offset() <= 5).map(|date| {
        let open = moved(close, 0.99, 1.01);
        close = moved(open, 0.975, 1.026);
        let (high, low) = (moved(open.max(close), 1.0, 1.01), moved(open.min(close), 0.99, 1.0));
        Bar { date, open, high, low, close, volume: Some(1_000_000), amount: None }
    });
    bars.take(count).collect()
}
