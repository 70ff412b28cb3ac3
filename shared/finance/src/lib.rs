//! Symbols, quotes and market rules, with no I/O.

mod market;

pub use market::Market;
