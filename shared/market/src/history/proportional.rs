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
