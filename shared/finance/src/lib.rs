//! Symbols, quotes and market rules, with no I/O.

pub mod analytics;
pub mod backtest;
mod bar;
mod calendar;
mod currency;
pub mod indicators;
pub mod ledger;
mod market;
mod quote;
pub mod rules;
mod symbol;

pub use bar::{Adjust, Bar, BarFault, Period};
pub use calendar::{Calendar, Certainty, Phase, Session};
pub use currency::{Currency, ExchangeRate};
pub use market::{Exchange, Market};
pub use quote::{Age, Nonsense, Quote, Status, Trade};
pub use symbol::{Board, Spelling, Symbol, SymbolError, half_width};
