//! Tools over market data.

mod error;
mod quote;

pub(crate) use quote::StockQuote;
