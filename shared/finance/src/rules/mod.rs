//! What an order must obey and what it costs, as the rules stood on each date.

mod fees;
mod limits;
#[cfg(test)]
mod tests;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use fees::{Commission, Fees};

use crate::{Board, Currency, Exchange, Market, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Buy,
    Sell,
}

/// A buy is for `least` shares, or that and a multiple of `step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Lot {
    pub least: u64,
    pub step: u64,
}

/// The rules for one security.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    exchange: Exchange,
    board: Board,
    currency: Currency,
    special_treatment: bool,
    lot: Option<u64>,
}

impl Rules {
    /// Only the `name` tells that a stock is under special treatment (ST).
    pub fn of(symbol: &Symbol, name: Option<&str>) -> Self {
        let name = crate::half_width(name.unwrap_or_default());
        Self {
            exchange: symbol.exchange(),
            board: if is_hong_kong_etf(symbol) { Board::Fund } else { symbol.board() },
            currency: symbol.currency(),
            special_treatment: symbol.market() == Market::Cn && name.contains("ST"),
            lot: None,
        }
    }

    /// For a main-board stock of which only the market is known.
    pub fn ordinary(market: Market) -> Self {
        let (exchange, currency) = match market {
            Market::Cn => (Exchange::Shanghai, Currency::Cny),
            Market::Hk => (Exchange::HongKong, Currency::Hkd),
            Market::Us => (Exchange::Us, Currency::Usd),
        };
        Self { exchange, board: Board::Main, currency, special_treatment: false, lot: None }
    }

    /// Replaces the board's usual lot. In Hong Kong each company chooses its own.
    pub fn with_lot(self, shares: Option<u64>) -> Self {
        Self { lot: shares.filter(|shares| *shares > 0).or(self.lot), ..self }
    }

    pub fn market(&self) -> Market {
        self.exchange.market()
    }

    pub fn board(&self) -> Board {
        self.board
    }

    pub fn currency(&self) -> Currency {
        self.currency
    }

    pub fn is_special_treatment(&self) -> bool {
        self.special_treatment
    }

    pub fn lot(&self) -> Lot {
        let (least, step) = match (self.lot, self.market(), self.board) {
            (Some(lot), ..) => (lot, lot),
            (_, Market::Us, _) | (.., Board::Index) => (1, 1),
            (.., Board::Star) => (200, 1),
            (.., Board::Beijing) => (100, 1),
            (.., Board::Bond) => (10, 10),
            _ => (100, 100),
        };
        Lot { least, step }
    }

    pub fn lot_is_guessed(&self) -> bool {
        self.lot.is_none() && self.market() == Market::Hk && self.board != Board::Index
    }
}

/// By the ranges that the exchange sets aside for ETFs and for leveraged and inverse products.
fn is_hong_kong_etf(symbol: &Symbol) -> bool {
    symbol.market() == Market::Hk
        && matches!(
            symbol.code().parse(),
            Ok(2_800..=2_849 | 3_000..=3_199 | 3_400..=3_499 | 7_200..=7_399 | 7_500..=7_599)
                | Ok(9_000..=9_599 | 9_800..=9_849)
                | Ok(82_800..=82_849 | 83_000..=83_199 | 83_400..=83_499_u32)
        )
}

/// What was in force on `day`. `changes` is newest first, and `before` came before them all.
fn on<T: Copy>(day: Date, changes: &[(Date, T)], before: T) -> T {
    changes.iter().find(|(since, _)| day >= *since).map_or(before, |(_, value)| *value)
}
