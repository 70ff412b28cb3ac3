//! Price ranges that a day jumped over (缺口).

use jiff::civil::Date;
use serde::Serialize;

use crate::Bar;

/// Adjusting leaves equal prices this far apart, which is less than a tick on 2,000.
const NOISE: f64 = 2e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub date: Date,
    pub direction: Direction,
    pub low: f64,
    pub high: f64,
    /// The width, in per cent of the previous close.
    pub size_pct: f64,
    /// The open against the previous close, in per cent.
    pub open_pct: f64,
    pub fill: Fill,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// The price came back to the edge that it had left, this many bars later.
    Filled { date: Date, after: usize },
    /// The part that the price has not come back to.
    Open { low: f64, high: f64 },
}

/// Each bar whose whole range lies above or below the one before. Give it adjusted bars, or every
/// ex-dividend day is a gap.
pub fn gaps(bars: &[Bar]) -> Vec<Gap> {
    (1..bars.len()).filter_map(|at| gap(&bars[at - 1], &bars[at], &bars[at + 1..])).collect()
}

fn gap(before: &Bar, bar: &Bar, later: &[Bar]) -> Option<Gap> {
    let (direction, low, high) = if above(bar.low, before.high) {
        (Direction::Up, before.high, bar.low)
    } else if above(before.low, bar.high) {
        (Direction::Down, bar.high, before.low)
    } else {
        return None;
    };
    Some(Gap {
        date: bar.date,
        direction,
        low,
        high,
        size_pct: (high - low) / before.close * 100.0,
        open_pct: (bar.open / before.close - 1.0) * 100.0,
        fill: fill(direction, low, high, later),
    })
}

fn fill(direction: Direction, mut low: f64, mut high: f64, later: &[Bar]) -> Fill {
    for (bar, after) in later.iter().zip(1..) {
        match direction {
            Direction::Up => high = high.min(bar.low),
            Direction::Down => low = low.max(bar.high),
        }
        if !above(high, low) {
            return Fill::Filled { date: bar.date, after };
        }
    }
    Fill::Open { low, high }
}

fn above(price: f64, other: f64) -> bool {
    price > other * (1.0 + NOISE)
}
