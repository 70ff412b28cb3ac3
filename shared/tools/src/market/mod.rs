//! Tools over market data.

pub(crate) mod dates;
pub(crate) mod error;
mod history;
mod quote;
pub(crate) mod subject;

pub(crate) use history::StockHistory;
pub(crate) use quote::StockQuote;
