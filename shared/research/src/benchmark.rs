//! The index that each market's stocks are measured against.

use xclaw_finance::{Exchange, Market, Symbol};

/// With its name.
pub(crate) fn index_of(market: Market) -> Option<(Symbol, String)> {
    let (exchange, code, name) = match market {
        Market::Cn => (Exchange::Shanghai, "000300", "沪深300"),
        Market::Hk => (Exchange::HongKong, "HSI", "恒生指数"),
        Market::Us => (Exchange::Us, "SPX", "标普500"),
    };
    Some((Symbol::new(exchange, code).ok()?, name.into()))
}
