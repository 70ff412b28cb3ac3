//! Symbols, quotes and market rules, with no I/O.

mod currency;
mod market;
mod quote;
mod symbol;

pub use currency::{Currency, ExchangeRate};
pub use market::{Exchange, Market};
pub use quote::{Age, Nonsense, Quote, Status, Trade};
pub use symbol::{Board, Spelling, Symbol, SymbolError, half_width};
