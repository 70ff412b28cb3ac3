//! A backtest's return against buy-and-hold, with its trades and its drawdown.

use jiff::civil::Date;

use crate::axis::{Columns, Scale};
use crate::canvas::{AMBER, Anchor, BLUE, Canvas, DOWN, MARGIN, MUTED, Point, TEXT, UP};
use crate::{Caption, ChartError, Picture};

const RETURNS: (f64, f64) = (116.0, 434.0);
const DRAWDOWNS: (f64, f64) = (476.0, 570.0);
const PALE_DOWN: &str = "#bfe5d2";

#[derive(Clone, Debug)]
pub struct EquityCurve {
    pub caption: Caption,
    /// In ASCII, such as `sma_cross(10,30)`.
    pub strategy: String,
    pub initial_cash: f64,
    /// Oldest first.
    pub points: Vec<EquityPoint>,
    /// One whose date has no point is left out.
    pub trades: Vec<Mark>,
}

/// What each account is worth at one close.
#[derive(Clone, Copy, Debug)]
pub struct EquityPoint {
    pub date: Date,
    pub strategy: f64,
    pub buy_hold: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Buy(Date),
    Sell(Date),
}

impl EquityCurve {
    pub fn draw(&self) -> Result<Picture, ChartError> {
        let last = self.points.last().ok_or(ChartError::Empty)?;
        let gain = |worth: f64| (worth / self.initial_cash - 1.0) * 100.0;
        let strategy: Vec<_> = self.points.iter().map(|point| gain(point.strategy)).collect();
        let buy_hold: Vec<_> = self.points.iter().map(|point| gain(point.buy_hold)).collect();
        let gains = || strategy.iter().chain(&buy_hold).copied();
        if self.initial_cash <= 0.0 || !gains().all(f64::is_finite) {
            return Err(ChartError::BadValue);
        }
        let drawdown = self.drawdown();
        let deepest = drawdown.iter().copied().fold(0.0, f64::min);
        let returns =
            Scale::covering(gains().chain([0.0]), 2.0, RETURNS, 8, "%").marked_from(-100.0);
        let floor = deepest.min(-1.0).floor();
        let marks = [0.0, floor].map(|value| (value, format!("{value}%")));
        let falls = Scale::exact((floor, 0.0), DRAWDOWNS, marks.into());
        let columns = Columns::beside([&returns, &falls], self.points.len());
        let path = |values: &[f64], scale: &Scale| -> Vec<Point> {
            values.iter().enumerate().map(|(at, value)| (columns.x(at), scale.y(*value))).collect()
        };

        let mut canvas = Canvas::default();
        self.caption.draw(&mut canvas, &self.strategy, last.date);
        let legend = [
            (BLUE, format!("Strategy {:+.2}%", gain(last.strategy))),
            (AMBER, format!("Buy and hold {:+.2}%", gain(last.buy_hold))),
        ];
        canvas.row(66.0, TEXT + 2.0, &legend);
        draw_key(&mut canvas);
        returns.draw(&mut canvas, &columns);
        canvas.line(&[(MARGIN, returns.y(0.0)), (columns.right, returns.y(0.0))], 1.0, MUTED);
        canvas.line(&path(&buy_hold, &returns), 1.5, AMBER);
        let curve = path(&strategy, &returns);
        canvas.line(&curve, 2.2, BLUE);
        self.draw_trades(&mut canvas, &curve);

        let label = format!("Drawdown (max {:.2}%)", deepest.abs());
        canvas.text((MARGIN, DRAWDOWNS.0 - 16.0), Anchor::Start, TEXT, MUTED, &label);
        falls.draw(&mut canvas, &columns);
        let edge = path(&drawdown, &falls);
        let surface = [edge.len() - 1, 0].map(|column| (columns.x(column), falls.y(0.0)));
        canvas.polygon(&[&edge[..], &surface].concat(), PALE_DOWN);
        canvas.line(&edge, 1.2, DOWN);
        columns.draw_dates(&mut canvas, DRAWDOWNS.1, |column| self.points[column].date);
        canvas.finish(&self.caption.title)
    }

    /// In per cent of the highest worth so far, which starts as the cash.
    fn drawdown(&self) -> Vec<f64> {
        let fall = |peak: &mut f64, point: &EquityPoint| {
            *peak = peak.max(point.strategy);
            Some((point.strategy / *peak - 1.0) * 100.0)
        };
        self.points.iter().scan(self.initial_cash, fall).collect()
    }

    fn draw_trades(&self, canvas: &mut Canvas, curve: &[Point]) {
        // Small enough not to hide the curve when there are hundreds.
        let size = (500.0 / self.trades.len() as f64).clamp(5.0, 12.0);
        for mark in &self.trades {
            let (date, height, colour) = match mark {
                Mark::Buy(date) => (date, size, UP),
                Mark::Sell(date) => (date, -size, DOWN),
            };
            if let Ok(at) = self.points.binary_search_by_key(date, |point| point.date) {
                let (x, y) = curve[at];
                arrow(canvas, (x, y + 3.0 * height.signum()), height, colour);
            }
        }
    }
}

fn draw_key(canvas: &mut Canvas) {
    let y = 94.0;
    for (x, height, colour, name) in
        [(MARGIN, 12.0, UP, "buy"), (MARGIN + 70.0, -12.0, DOWN, "sell")]
    {
        arrow(canvas, (x + 7.0, y - height / 2.0), height, colour);
        canvas.text((x + 20.0, y), Anchor::Start, TEXT, MUTED, name);
    }
    let warning = "Simulated; no guide to the future";
    canvas.text((MARGIN + 160.0, y), Anchor::Start, TEXT, MUTED, warning);
}

/// Points up at `tip` when `height` is positive, and down otherwise.
fn arrow(canvas: &mut Canvas, tip @ (x, y): Point, height: f64, colour: &str) {
    let half = height * 0.55;
    canvas.polygon(&[tip, (x - half, y + height), (x + half, y + height)], colour);
}
