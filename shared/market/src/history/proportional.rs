//! Proportional adjustment factors, from a series that was adjusted in some other way.
//!
//! Between two ex-dates, every way of adjusting is a straight line: adjusted = a × raw + b. Where
//! the line changes, the newer one maps the day before back to its ex-rights reference price, and
//! that price over the day's real close is the step in the factor.

use xclaw_finance::Bar;

/// A price as it traded, and adjusted.
type Point = (f64, f64);

/// Each day's forward factor, the newest being 1. `None` if the series are not of the same days,
/// or are not related in that way.
pub(super) fn factors(raw: &[Bar], adjusted: &[Bar]) -> Option<Vec<f64>> {
    if !raw.iter().map(|bar| bar.date).eq(adjusted.iter().map(|bar| bar.date)) {
        return None;
    }
    let days: Vec<[Point; 4]> = (raw.iter().zip(adjusted))
        .map(|(x, y)| [(x.close, y.close), (x.open, y.open), (x.high, y.high), (x.low, y.low)])
        .collect();
    let in_cents = |(_, y): &Point| (y * 100.0 - (y * 100.0).round()).abs() < 1e-4;
    let (mut factors, mut factor, mut steps) = (Vec::new(), 1.0, 0);
    let Some(mut newer) = days.last() else { return Some(factors) };
    // A vendor keeps two places or three, and may change over the years.
    let tick = |days: &[&[Point; 4]]| {
        if days.iter().any(|day| day.iter().all(in_cents)) { 0.0101 } else { 0.00101 }
    };
    let mut line = Line::through(newer, 1.0, tick(&[newer]));
    for day in days.iter().rev() {
        match line.extended(day, newer, tick(&[day, newer])) {
            Some(longer) => line = longer,
            None => {
                let ((close, adjusted), (next, next_adjusted)) = (day[0], newer[0]);
                let step = (next - (next_adjusted - adjusted) / line.slope()) / close;
                if !(0.001..1000.0).contains(&step) {
                    return None;
                }
                (factor, steps) = (factor * step, steps + 1);
                line = Line::through(day, line.slope(), tick(&[day]));
            }
        }
        factors.push(factor);
        newer = day;
    }
    factors.reverse();
    // Even a fund that pays monthly has far fewer ex-dates.
    (steps <= 2 + days.len() / 10).then_some(factors)
}

/// The lines that pass within rounding of some days' prices.
#[derive(Clone, Copy)]
struct Line {
    lowest: Point,
    highest: Point,
    slopes: (f64, f64),
    /// The newer line's slope, which only a change in the number of shares alters.
    presumed: f64,
    tick: f64,
}

impl Line {
    fn through(day: &[Point; 4], presumed: f64, tick: f64) -> Self {
        let slopes = (0.0, f64::INFINITY);
        let line = Self { lowest: day[3], highest: day[2], slopes, presumed, tick };
        line.extended(day, day, tick).unwrap_or(line)
    }

    fn extended(mut self, day: &[Point; 4], neighbour: &[Point; 4], tick: f64) -> Option<Self> {
        self.tick = self.tick.max(tick);
        let far = [(self.lowest, self.tick), (self.highest, self.tick)];
        for (x, y) in day {
            for ((x0, y0), tick) in neighbour.map(|point| (point, tick)).into_iter().chain(far) {
                let (run, rise) = ((x - x0).abs(), (y - y0) * (x - x0).signum());
                if run > 0.0 {
                    self.slopes.0 = self.slopes.0.max((rise - tick) / run);
                    self.slopes.1 = self.slopes.1.min((rise + tick) / run);
                } else if rise.abs() > tick {
                    return None;
                }
            }
        }
        self.lowest = if day[3].0 < self.lowest.0 { day[3] } else { self.lowest };
        self.highest = if day[2].0 > self.highest.0 { day[2] } else { self.highest };
        (self.slopes.0 <= self.slopes.1).then_some(self)
    }

    fn slope(&self) -> f64 {
        let (least, most) = self.slopes;
        if (least..=most).contains(&self.presumed) { self.presumed } else { least.midpoint(most) }
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn bar(day: usize, prices: [f64; 4]) -> Bar {
        let [open, high, low, close] = prices.map(|price| (price * 100.0).round() / 100.0);
        let date = date(2024, 1, 1) + (day as i64).days();
        Bar { date, open, high, low, close, volume: None, amount: None }
    }

    fn mapped(day: usize, it: &Bar, change: impl Fn(f64) -> f64) -> Bar {
        bar(day, [it.open, it.high, it.low, it.close].map(change))
    }

    #[test]
    fn series_that_are_unrelated_or_of_other_days_give_no_factors() {
        let raw: Vec<_> = (0..60).map(|day| bar(day, [10.0, 11.0, 9.0, 10.5])).collect();
        let drift = |(day, it)| mapped(day, it, |price| price + day as f64 / 10.0);
        assert_eq!(factors(&raw, &raw.iter().enumerate().map(drift).collect::<Vec<_>>()), None);
        assert_eq!(factors(&raw[1..], &raw[..59]), None);
        assert_eq!(factors(&raw, &raw), Some(vec![1.0; 60]));
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn subtracted_dividends_and_bonus_shares_give_back_the_true_returns(
            start in 100.0..2000.0f64,
            moves in prop::collection::vec(-0.05..0.05f64, 120),
            events in prop::collection::vec((0.005..0.08f64, prop::sample::select(vec![1.0, 1.3, 3.0])), 3),
        ) {
            let (mut raw, mut adjusted) = (Vec::<Bar>::new(), Vec::<[f64; 4]>::new());
            let mut expected = Vec::<f64>::new();
            for (day, change) in moves.iter().enumerate() {
                let mut open = raw.last().map_or(start, |it| it.close);
                if day % 40 == 20 {
                    let (cash, shares) = (open * events[day / 40].0, events[day / 40].1);
                    let ex = |price: f64| (price - cash) / shares;
                    adjusted.iter_mut().for_each(|prices| *prices = prices.map(ex));
                    expected.iter_mut().for_each(|factor| *factor *= ex(open) / open);
                    open = ex(open);
                }
                let close = open * (1.0 + change);
                let it = bar(day, [open, open.max(close) * 1.01, open.min(close) * 0.99, close]);
                raw.push(it);
                adjusted.push([it.open, it.high, it.low, it.close]);
                expected.push(1.0);
            }
            let adjusted: Vec<_> = adjusted.into_iter().enumerate().map(|(day, it)| bar(day, it)).collect();
            for (found, expected) in factors(&raw, &adjusted).unwrap().iter().zip(expected) {
                prop_assert!((found / expected - 1.0).abs() < 0.004, "{found} is not {expected}");
            }
        }
    }
}
