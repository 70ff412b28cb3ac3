//! The name of one security, and what its code says about it.

mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use spelling::{Spelling, half_width};

use crate::{Currency, Exchange, Market};

const US_INDICES: [&str; 4] = ["DJI", "IXIC", "NDX", "SPX"];

/// A code with its exchange, since `000001` is a bank in Shenzhen and an index in Shanghai.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Symbol {
    exchange: Exchange,
    code: String,
}

/// The kind of security, as far as its code tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Board {
    /// The mainland main boards, and all but the indices in Hong Kong and the US.
    Main,
    ChiNext,
    Star,
    Beijing,
    BShare,
    Fund,
    Bond,
    Index,
    /// A mainland code outside the ranges above, such as a repo's.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SymbolError {
    #[error("a code in {} has {}", .0.suffix(), shape(*.0))]
    Shape(Exchange),
    #[error("no mainland exchange gives this code to a stock, fund or index")]
    UnknownRange,
    #[error("this index is not supported")]
    UnknownIndex,
    #[error("not a symbol such as 600519.SH, 00700.HK or AAPL.US")]
    NotASymbol,
}

fn shape(exchange: Exchange) -> &'static str {
    match exchange.market() {
        Market::Cn => "six digits",
        Market::Hk => "up to five digits",
        Market::Us => "up to six letters, and perhaps a class",
    }
}

impl Symbol {
    /// Takes the code in either case, a Hong Kong code without its zeros, and a US class after
    /// any usual separator.
    pub fn new(exchange: Exchange, code: &str) -> Result<Self, SymbolError> {
        let code = code.to_ascii_uppercase();
        let code = match exchange.market() {
            Market::Cn => digits(&code, 6..=6).then_some(code),
            Market::Hk if letters(&code, 3..=8) => Some(code),
            Market::Hk => (digits(&code, 1..=5) && code.contains(|digit| digit != '0'))
                .then(|| format!("{code:0>5}")),
            Market::Us => match code.split_once(['.', '-', '_', '/']) {
                Some((root, class)) => (letters(root, 1..=5) && letters(class, 1..=1))
                    .then(|| format!("{root}.{class}")),
                None if ["INX", "GSPC"].contains(&&*code) => Some("SPX".into()),
                None => letters(&code, 1..=6).then_some(code),
            },
        };
        code.map(|code| Self { exchange, code }).ok_or(SymbolError::Shape(exchange))
    }

    pub fn exchange(&self) -> Exchange {
        self.exchange
    }

    pub fn market(&self) -> Market {
        self.exchange.market()
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    pub fn board(&self) -> Board {
        let starts = |ranges: &[&str]| ranges.iter().any(|range| self.code.starts_with(range));
        match self.exchange {
            Exchange::Shanghai if starts(&["60"]) => Board::Main,
            Exchange::Shanghai if starts(&["688", "689"]) => Board::Star,
            Exchange::Shanghai if starts(&["900"]) => Board::BShare,
            Exchange::Shanghai if starts(&["5"]) => Board::Fund,
            Exchange::Shanghai if starts(&["11"]) => Board::Bond,
            Exchange::Shanghai if starts(&["000"]) => Board::Index,
            Exchange::Shenzhen if starts(&["000", "001", "002", "003"]) => Board::Main,
            Exchange::Shenzhen if starts(&["30"]) => Board::ChiNext,
            Exchange::Shenzhen if starts(&["200", "201"]) => Board::BShare,
            Exchange::Shenzhen if starts(&["15", "16", "18"]) => Board::Fund,
            Exchange::Shenzhen if starts(&["12"]) => Board::Bond,
            Exchange::Shenzhen if starts(&["399"]) => Board::Index,
            Exchange::Beijing if starts(&["920", "43", "83", "87"]) => Board::Beijing,
            Exchange::Beijing if starts(&["899"]) => Board::Index,
            Exchange::Shanghai | Exchange::Shenzhen | Exchange::Beijing => Board::Other,
            Exchange::HongKong if !digits(&self.code, 5..=5) => Board::Index,
            Exchange::Us if US_INDICES.contains(&self.code()) => Board::Index,
            Exchange::HongKong | Exchange::Us => Board::Main,
        }
    }

    pub fn is_index(&self) -> bool {
        self.board() == Board::Index
    }

    /// The currency it trades in.
    pub fn currency(&self) -> Currency {
        match (self.exchange, self.board()) {
            (Exchange::Shanghai, Board::BShare) | (Exchange::Us, _) => Currency::Usd,
            (Exchange::Shenzhen, Board::BShare) => Currency::Hkd,
            // Hong Kong sets ranges aside for its yuan counters and for funds traded in dollars.
            (Exchange::HongKong, _) => match self.code.parse::<u32>() {
                Ok(80_000..=89_999) => Currency::Cny,
                Ok(9_000..=9_599 | 9_700..=9_849 | 41_000..=41_599) => Currency::Usd,
                _ => Currency::Hkd,
            },
            _ => Currency::Cny,
        }
    }
}

fn digits(text: &str, length: std::ops::RangeInclusive<usize>) -> bool {
    length.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn letters(text: &str, length: std::ops::RangeInclusive<usize>) -> bool {
    length.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.code, self.exchange.suffix())
    }
}

/// Reads any spelling whose own form settles the symbol. [`Spelling`] has the other cases.
impl FromStr for Symbol {
    type Err = SymbolError;

    fn from_str(text: &str) -> Result<Self, SymbolError> {
        match Spelling::read(text, Market::Cn)? {
            Spelling::Exact(symbol) | Spelling::Letters(symbol) => Ok(symbol),
            Spelling::Shared { stock, .. } => Ok(stock),
            Spelling::Short { .. } | Spelling::Name => Err(SymbolError::NotASymbol),
        }
    }
}

impl TryFrom<String> for Symbol {
    type Error = SymbolError;

    fn try_from(text: String) -> Result<Self, SymbolError> {
        text.parse()
    }
}

impl From<Symbol> for String {
    fn from(symbol: Symbol) -> Self {
        symbol.to_string()
    }
}
