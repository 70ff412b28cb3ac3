//! Yahoo's host and symbols.

use encoding_rs::UTF_8;
use xclaw_finance::{Exchange, Symbol};

use crate::fetch::Host;

pub(crate) const HOST: Host = Host {
    name: "query2.finance.yahoo.com",
    referer: "https://finance.yahoo.com/",
    encoding: UTF_8,
};

/// Yahoo's spelling, not yet percent-encoded, for Hong Kong and the US.
pub(crate) fn key(symbol: &Symbol) -> Option<String> {
    Some(match (symbol.exchange(), symbol.code()) {
        (Exchange::Us, "SPX") => "^GSPC".into(),
        (Exchange::HongKong, "HSCEI") => "^HSCE".into(),
        (Exchange::HongKong, "HSTECH") => "HSTECH.HK".into(),
        (Exchange::HongKong | Exchange::Us, code) if symbol.is_index() => format!("^{code}"),
        (Exchange::HongKong, code) => format!("{}.HK", code.strip_prefix('0').unwrap_or(code)),
        (Exchange::Us, code) => code.replace('.', "-"),
        _ => return None,
    })
}
