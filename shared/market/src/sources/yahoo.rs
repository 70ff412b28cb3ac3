//! Yahoo's host, symbols and search.

use encoding_rs::UTF_8;
use serde_json::Value;
use xclaw_finance::{Exchange, Symbol};

pub(crate) use super::yahoo_chart::Chart;
use super::{Directory, Hit, Source};
use crate::fetch::Host;

/// Enough of a chart to hold the previous close.
pub(crate) const LAST_DAYS: &str = "range=5d";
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

/// Its search, which knows English names.
pub(crate) struct Yahoo;

impl Directory for Yahoo {
    fn source(&self) -> Source {
        Source::Yahoo
    }

    fn host(&self) -> Host {
        HOST
    }

    fn target(&self, query: &str) -> String {
        format!("/v1/finance/search?quotesCount=10&newsCount=0&q={query}")
    }

    fn hits(&self, reply: &str) -> Option<Vec<Hit>> {
        let reply: Value = serde_json::from_str(reply).ok()?;
        Some(reply["quotes"].as_array()?.iter().filter_map(hit).collect())
    }
}

fn hit(row: &Value) -> Option<Hit> {
    row["quoteType"].as_str().filter(|kind| ["EQUITY", "ETF"].contains(kind))?;
    let code = row["symbol"].as_str()?;
    let symbol = match row["exchange"].as_str()? {
        "HKG" => Symbol::new(Exchange::HongKong, code.strip_suffix(".HK")?),
        "NYQ" | "NMS" | "NGM" | "NCM" | "ASE" | "PCX" | "BTS" => Symbol::new(Exchange::Us, code),
        _ => return None,
    };
    Hit::new(symbol.ok()?, row["longname"].as_str().or(row["shortname"].as_str())?, None)
}
