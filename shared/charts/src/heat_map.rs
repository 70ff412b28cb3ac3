//! A table of correlations, red where two securities move together.

use jiff::civil::Date;
use xclaw_finance::Symbol;

use crate::axis::GAP;
use crate::canvas::{Anchor, Canvas, GRID, INK, MARGIN, MUTED, PAPER, TEXT, WIDTH, text_width};
use crate::caption::{footer, heading};
use crate::{ChartError, Picture};

const TOP: f64 = 124.0;
const BOTTOM: f64 = 596.0;

#[derive(Clone, Debug)]
pub struct HeatMap {
    /// The SVG's `<title>`, in any script. It is not drawn.
    pub title: String,
    /// In ASCII: what was correlated.
    pub sample: String,
    /// Each symbol's correlation with every symbol, in the order of the rows.
    pub rows: Vec<(Symbol, Vec<Option<f64>>)>,
    /// In ASCII.
    pub source: String,
    pub as_of: Date,
}

impl HeatMap {
    pub fn draw(&self) -> Result<Picture, ChartError> {
        let count = self.rows.len();
        let sound = |row: &[Option<f64>]| {
            row.len() == count && row.iter().flatten().all(|value| value.abs() <= 1.0)
        };
        if count == 0 {
            return Err(ChartError::Empty);
        } else if !self.rows.iter().all(|(_, row)| sound(row)) {
            return Err(ChartError::BadValue);
        }
        let names = self.rows.iter().zip(1..).map(|((symbol, _), n)| format!("{n:>2} {symbol}"));
        let names: Vec<_> = names.collect();
        let left =
            MARGIN + GAP + names.iter().map(|name| text_width(name, TEXT)).fold(0.0, f64::max);
        let (width, height) =
            ((WIDTH - MARGIN - left) / count as f64, (BOTTOM - TOP) / count as f64);
        let size = (width / 3.4).min(28.0);

        let mut canvas = Canvas::default();
        heading(&mut canvas, "Correlation".into());
        canvas.row(66.0, TEXT, &[(INK, self.sample.clone())]);
        footer(&mut canvas, "adjusted prices", &self.source, self.as_of);
        for (at, (symbol, row)) in self.rows.iter().enumerate() {
            let y = TOP + (at as f64 + 0.5) * height;
            canvas.text((MARGIN, y), Anchor::Start, TEXT, INK, &names[at]);
            // Many columns have room only for the numbers of their rows.
            let head = if count <= 4 { symbol.to_string() } else { (at + 1).to_string() };
            let over = (left + (at as f64 + 0.5) * width, TOP - 16.0);
            canvas.text(over, Anchor::Middle, TEXT, INK, &head);
            for (column, value) in row.iter().enumerate() {
                let x = left + (column as f64 + 0.5) * width;
                let (fill, ink, label) = match value {
                    Some(value) => {
                        let ink = if value.abs() > 0.75 { PAPER } else { INK };
                        (shade(*value), ink, format!("{value:.2}").replace("-0.00", "0.00"))
                    }
                    None => (GRID.into(), MUTED, "n/a".into()),
                };
                let corner = (x - width / 2.0 + 1.0, y - height / 2.0 + 1.0);
                canvas.rect(corner, width - 2.0, height - 2.0, &fill);
                canvas.text((x, y), Anchor::Middle, size, ink, &label);
            }
        }
        canvas.finish(&self.title)
    }
}

/// From the green of a fall at -1, through near white, to the red of a rise at 1.
fn shade(value: f64) -> String {
    let full = if value < 0.0 { [0x12, 0x92, 0x5a] } else { [0xd9, 0x2b, 0x2b] };
    let mix = |full: u8| (248.0 + (f64::from(full) - 248.0) * value.abs()).round() as u8;
    let [red, green, blue] = full.map(mix);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
