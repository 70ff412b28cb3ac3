//! Candlesticks with moving averages and volume.

use xclaw_finance::indicators::ma;
use xclaw_finance::{Bar, Period};

use crate::axis::{Columns, Scale};
use crate::canvas::{AMBER, Anchor, BLUE, Canvas, INK, MARGIN, MUTED, TEXT, colour_of};
use crate::{Caption, ChartError, Picture};

const AVERAGES: [(usize, &str); 4] = [(5, AMBER), (10, BLUE), (20, "#a537c9"), (60, "#475467")];
/// Any more would be too thin to have a colour.
const MOST_CANDLES: usize = 260;
const WIDEST_CANDLE: f64 = 24.0;
const PRICES: (f64, f64) = (116.0, 444.0);
const VOLUMES: (f64, f64) = (482.0, 570.0);

#[derive(Clone, Debug)]
pub struct Candlesticks {
    pub caption: Caption,
    pub period: Period,
    /// Oldest first.
    pub bars: Vec<Bar>,
    /// How many of the first bars only feed the averages.
    pub warm_up: usize,
}

/// One bar, or several in a row.
struct Candle {
    bar: Bar,
    /// The index of its last bar.
    end: usize,
    colour: &'static str,
}

impl Candlesticks {
    /// The bars before the first one shown that the longest average needs.
    pub const WARM_UP: usize = AVERAGES[3].0 - 1;

    pub fn draw(&self) -> Result<Picture, ChartError> {
        let shown = self.bars.get(self.warm_up..).unwrap_or_default();
        let last = shown.last().ok_or(ChartError::Empty)?;
        let prices = self.bars.iter().flat_map(|bar| [bar.open, bar.high, bar.low, bar.close]);
        if !prices.into_iter().all(f64::is_finite) {
            return Err(ChartError::BadValue);
        }
        let per_candle = shown.len().div_ceil(MOST_CANDLES);
        let candles = self.candles(per_candle);
        let closes: Vec<_> = self.bars.iter().map(|bar| bar.close).collect();
        let averages = AVERAGES.map(|(length, _)| {
            let all = ma(&closes, length);
            // An average of fewer than three candles would only hide them.
            let shown = length >= 3 * per_candle;
            candles.iter().map(|candle| all[candle.end].filter(|_| shown)).collect::<Vec<_>>()
        });
        let extremes = candles.iter().flat_map(|candle| [candle.bar.low, candle.bar.high]);
        let values = extremes.chain(averages.iter().flatten().flatten().copied());
        let least_span = (last.close.abs() * 0.01).max(1e-9);
        let lowest = shown.iter().map(|bar| bar.low).fold(0.0, f64::min);
        let prices = Scale::covering(values, least_span, PRICES, 8, "").marked_from(lowest);
        let most = candles.iter().filter_map(|candle| candle.bar.volume).max();
        let mark = most.filter(|most| *most > 0).map(|most| (most as f64, shares(most)));
        let top = most.unwrap_or(0).max(1) as f64;
        let volumes = Scale::exact((0.0, top), VOLUMES, mark.into_iter().collect());
        let columns = Columns::beside([&prices, &volumes], candles.len());

        let mut canvas = Canvas::default();
        self.caption.draw(&mut canvas, &self.kind(per_candle), last.date);
        Self::draw_latest(&mut canvas, last, &averages);
        prices.draw(&mut canvas, &columns);
        volumes.draw(&mut canvas, &columns);
        for (column, candle) in candles.iter().enumerate() {
            candle.draw(&mut canvas, columns.x(column), columns.width(), &prices, &volumes);
        }
        for (values, (_, colour)) in averages.iter().zip(AVERAGES) {
            let point = |(at, value): (_, &Option<f64>)| Some((columns.x(at), prices.y((*value)?)));
            let points: Vec<_> = values.iter().enumerate().filter_map(point).collect();
            canvas.line(&points, 1.4, colour);
        }
        let label = if most.is_some() { "Volume (shares)" } else { "Volume not available" };
        canvas.text((MARGIN, VOLUMES.0 - 16.0), Anchor::Start, TEXT, MUTED, label);
        columns.draw_dates(&mut canvas, VOLUMES.1, |column| candles[column].bar.date);
        canvas.finish(&self.caption.title)
    }

    fn kind(&self, per_candle: usize) -> String {
        let (kind, unit) = match self.period {
            Period::Daily => ("daily", "days"),
            Period::Weekly => ("weekly", "weeks"),
            Period::Monthly => ("monthly", "months"),
        };
        if per_candle == 1 { kind.into() } else { format!("{kind}, {per_candle} {unit} a candle") }
    }

    /// Grouped from the newest, so that only the oldest candle can be short of bars.
    fn candles(&self, per_candle: usize) -> Vec<Candle> {
        let indices: Vec<_> = (self.warm_up..self.bars.len()).collect();
        let candle = |group: &[usize]| {
            let (start, end) = (group[0], group[group.len() - 1]);
            let bars = &self.bars[start..=end];
            let bar = Bar {
                open: self.bars[start].open,
                high: bars.iter().map(|bar| bar.high).fold(f64::MIN, f64::max),
                low: bars.iter().map(|bar| bar.low).fold(f64::MAX, f64::min),
                volume: bars.iter().try_fold(0u64, |sum, bar| sum.checked_add(bar.volume?)),
                ..self.bars[end]
            };
            // A day locked at its limit has no body, and takes its colour from the day before.
            let before = start.checked_sub(1).filter(|_| bar.close == bar.open);
            let from = before.map_or(bar.open, |before| self.bars[before].close);
            Candle { bar, end, colour: colour_of(bar.close - from) }
        };
        indices.rchunks(per_candle).rev().map(candle).collect()
    }

    fn draw_latest(canvas: &mut Canvas, last: &Bar, averages: &[Vec<Option<f64>>]) {
        // Funds and penny stocks tick in thousandths.
        let places = match last.close.abs() {
            10.0.. => 2,
            0.1.. | 0.0 => 3,
            tiny => (2.0 - tiny.log10().floor()).min(12.0) as usize,
        };
        let prices =
            [("Open", last.open), ("High", last.high), ("Low", last.low), ("Close", last.close)];
        let prices = prices.map(|(name, price)| (INK, format!("{name} {price:.places$}")));
        canvas.row(66.0, TEXT, &prices);
        let legend = averages.iter().zip(AVERAGES).filter_map(|(values, (length, colour))| {
            let average = (*values.last()?)?;
            Some((colour, format!("MA{length} {average:.places$}")))
        });
        canvas.row(94.0, TEXT, &legend.collect::<Vec<_>>());
    }
}

impl Candle {
    fn draw(&self, canvas: &mut Canvas, x: f64, room: f64, prices: &Scale, volumes: &Scale) {
        let mut column = |width: f64, top: f64, bottom: f64| {
            let height = (bottom - top).max(1.4);
            canvas.rect(
                (x - width / 2.0, (top + bottom - height) / 2.0),
                width,
                height,
                self.colour,
            );
        };
        let Bar { open, high, low, close, volume, .. } = self.bar;
        let body = (room * 0.72).min(WIDEST_CANDLE);
        column((body / 2.5).min(1.6), prices.y(high), prices.y(low));
        column(body, prices.y(open.max(close)), prices.y(open.min(close)));
        if let Some(volume @ 1..) = volume {
            column(body, volumes.y(volume as f64), volumes.y(0.0));
        }
    }
}

fn shares(count: u64) -> String {
    let unit = [(1e12, 'T'), (1e9, 'B'), (1e6, 'M'), (1e3, 'K')];
    match unit.into_iter().find(|(size, _)| count as f64 >= *size) {
        Some((size, letter)) => format!("{:.1}{letter}", count as f64 / size),
        None => count.to_string(),
    }
}
