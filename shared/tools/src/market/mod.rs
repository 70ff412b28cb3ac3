//! Tools over market data.

mod analytics;
mod calendar;
pub(crate) mod candles;
pub(crate) mod dates;
pub(crate) mod error;
mod history;
mod indicators;
pub(crate) mod picture;
mod quote;
mod rate;
pub(crate) mod research;
pub(crate) mod subject;

pub(crate) use analytics::{
    EtfPremiumAnalysis, StockCorrelation, StockGapAnalysis, StockLiquidity,
};
pub(crate) use calendar::TradingCalendar;
pub(crate) use history::StockHistory;
pub(crate) use indicators::StockIndicators;
pub(crate) use quote::StockQuote;
pub(crate) use rate::ExchangeRate;
