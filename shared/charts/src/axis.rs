//! Where a value or a date falls in a panel, and the labels that say so.

use jiff::civil::Date;

use crate::canvas::{Anchor, Canvas, GRID, MARGIN, MUTED, TEXT, WIDTH, text_width};

/// Between a panel and its labels.
pub(crate) const GAP: f64 = 8.0;

/// A panel's values, from its bottom edge to its top.
pub(crate) struct Scale {
    low: f64,
    high: f64,
    top: f64,
    bottom: f64,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Covers `values` and at least `least_span`, with up to about `ticks` round numbers marked.
    pub(crate) fn covering(
        values: impl Iterator<Item = f64>,
        least_span: f64,
        (top, bottom): (f64, f64),
        ticks: u8,
        unit: &str,
    ) -> Self {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let padding = ((high - low) * 0.06).max((least_span - (high - low)) / 2.0);
        let (low, high) = (low - padding, high + padding);
        let rough = (high - low) / f64::from(ticks);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= rough).unwrap_or(10.0) * power;
        let places = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let ticks = (0..=ticks)
            // Adding 0 turns -0 into 0.
            .map(|n| ((low / step).ceil() + f64::from(n)) * step + 0.0)
            .filter(|value| *value <= high)
            .map(|value| (value, format!("{value:.places$}{unit}")))
            .collect();
        Self { low, high, top, bottom, ticks }
    }

    /// From `low` to `high` exactly, with the given marks.
    pub(crate) fn exact(
        (low, high): (f64, f64),
        (top, bottom): (f64, f64),
        ticks: Vec<(f64, String)>,
    ) -> Self {
        Self { low, high, top, bottom, ticks }
    }

    /// Removes the marks that the padding put below `floor`.
    pub(crate) fn marked_from(mut self, floor: f64) -> Self {
        self.ticks.retain(|(value, _)| *value >= floor);
        self
    }

    pub(crate) fn y(&self, value: f64) -> f64 {
        self.bottom - (value - self.low) / (self.high - self.low) * (self.bottom - self.top)
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, columns: &Columns) {
        for (value, label) in &self.ticks {
            let y = self.y(*value);
            canvas.line(&[(MARGIN, y), (columns.right, y)], 1.0, GRID);
            canvas.text((columns.right + GAP, y), Anchor::Start, TEXT, MUTED, label);
        }
    }
}

/// Evenly spaced places for bars, so that closed days leave no holes.
pub(crate) struct Columns {
    pub(crate) right: f64,
    count: usize,
}

impl Columns {
    /// Leaves room on the right for the labels of `scales`.
    pub(crate) fn beside(scales: [&Scale; 2], count: usize) -> Self {
        let labels = scales.iter().flat_map(|scale| &scale.ticks);
        let widest = labels.map(|(_, label)| text_width(label, TEXT)).fold(0.0, f64::max);
        Self { right: (WIDTH - MARGIN - GAP - widest).max(WIDTH / 2.0), count }
    }

    pub(crate) fn width(&self) -> f64 {
        (self.right - MARGIN) / self.count as f64
    }

    pub(crate) fn x(&self, column: usize) -> f64 {
        MARGIN + (column as f64 + 0.5) * self.width()
    }

    /// Names the first, middle and last columns under a panel that ends at `bottom`.
    pub(crate) fn draw_dates(
        &self,
        canvas: &mut Canvas,
        bottom: f64,
        date: impl Fn(usize) -> Date,
    ) {
        canvas.line(&[(MARGIN, bottom), (self.right, bottom)], 1.0, MUTED);
        let last = self.count - 1;
        let mut columns = vec![0, last / 2, last];
        columns.dedup();
        for column in columns {
            let (x, label) = (self.x(column), date(column).to_string());
            let half = text_width(&label, TEXT) / 2.0;
            canvas.line(&[(x, bottom), (x, bottom + 6.0)], 1.0, MUTED);
            let centre = (x.max(MARGIN + half).min(WIDTH - MARGIN - half), bottom + 20.0);
            canvas.text(centre, Anchor::Middle, TEXT, MUTED, &label);
        }
    }
}
