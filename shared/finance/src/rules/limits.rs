//! The mainland's daily price limits.

use jiff::civil::{Date, date};
use rust_decimal::Decimal;

use super::{Rules, Side};
use crate::{Bar, Board, Exchange, Market};

const LIMITS_BEGAN: Date = date(1996, 12, 16);
const CHINEXT_WIDENED: Date = date(2020, 8, 24);
const BONDS_LIMITED: Date = date(2022, 8, 1);
const ST_WIDENED: Date = date(2026, 7, 6);

/// Adjusted prices that were rounded can miss the limit by this many ticks: half for each of the
/// open, the previous close and the limit itself.
const ROUNDING_TICKS: f64 = 1.7;

impl Rules {
    /// The limits, in per cent, that may have applied on `day`. There can be two, since today's
    /// name does not tell when a stock became ST, nor a fund's code what it tracks.
    pub fn limits(&self, day: Date) -> &'static [u8] {
        match self.board {
            _ if self.market() != Market::Cn || day < LIMITS_BEGAN => &[],
            Board::Index | Board::Other => &[],
            Board::Bond if day < BONDS_LIMITED => &[],
            Board::Bond | Board::Star => &[20],
            Board::ChiNext if day >= CHINEXT_WIDENED => &[20],
            Board::Beijing => &[30],
            Board::Fund if day >= CHINEXT_WIDENED => &[10, 20],
            _ if self.special_treatment && day < ST_WIDENED => &[5, 10],
            _ => &[10],
        }
    }

    /// The price that stops an order on `side`, for each of [`Self::limits`].
    pub fn limit_prices(&self, day: Date, side: Side, previous_close: Decimal) -> Vec<Decimal> {
        let direction = if side == Side::Buy { 1.0 } else { -1.0 };
        let price = |&percent: &u8| {
            let reference = (f64::try_from(previous_close).ok()? * self.ticks_in_one()).round();
            let ticks = self.limit(reference, direction * f64::from(percent));
            Some(Decimal::from(ticks as i64) / Decimal::from(self.ticks_in_one() as i64))
        };
        self.limits(day).iter().filter_map(price).collect()
    }

    /// Whether `bar` opened at the limit that stops an order on `side`.
    ///
    /// The bar and `previous_close` are adjusted alike. The bar's `unadjusted_close` turns both
    /// back into that day's real prices, where the previous close becomes the ex-rights reference.
    pub fn opens_at_limit(
        &self,
        side: Side,
        bar: &Bar,
        previous_close: f64,
        unadjusted_close: Option<f64>,
    ) -> bool {
        let scale = unadjusted_close.map_or(1.0, |real| real / bar.close) * self.ticks_in_one();
        let (open, reference) = (bar.open * scale, previous_close * scale);
        // Adjusted prices are on no tick, and rounding them would only add to the error.
        let reference = if unadjusted_close.is_some() { reference.round() } else { reference };
        let (direction, at_extreme) = match side {
            Side::Buy => (1.0, bar.open >= bar.high),
            Side::Sell => (-1.0, bar.open <= bar.low),
        };
        let stops = |&percent: &u8| {
            let limit = self.limit(reference, direction * f64::from(percent));
            let past = direction * (open - limit);
            // A day that opens past the limit had none, or a wider one, unless it never moved.
            past.abs() < 0.5
                || (past > 0.0 && bar.high <= bar.low)
                || (unadjusted_close.is_none() && at_extreme && past.abs() < ROUNDING_TICKS)
        };
        direction * (open - reference) > 0.0 && self.limits(bar.date).iter().any(stops)
    }

    /// In ticks.
    fn limit(&self, reference: f64, percent: f64) -> f64 {
        // A price that is exactly on a boundary must not fall to the wrong side as a float.
        const NUDGE: f64 = 1e-6;
        let exact = reference * (100.0 + percent) / 100.0;
        match self.board {
            Board::Beijing if percent > 0.0 => (exact + NUDGE).floor(),
            Board::Beijing => (exact - NUDGE).ceil(),
            _ => (exact + NUDGE).round(),
        }
    }

    fn ticks_in_one(&self) -> f64 {
        match (self.board, self.exchange) {
            (Board::Fund | Board::Bond, _) | (Board::BShare, Exchange::Shanghai) => 1000.0,
            _ => 100.0,
        }
    }
}
