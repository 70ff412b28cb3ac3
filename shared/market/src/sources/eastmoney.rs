//! Eastmoney's search, the only one known to cover Beijing.

use encoding_rs::UTF_8;
use serde_json::Value;
use xclaw_finance::{Exchange, Symbol};

use super::{Directory, Hit, Source};
use crate::fetch::Host;

/// Not a secret: Eastmoney's own pages send it for every visitor.
const SITE_TOKEN: &str = "D43BF722C8E33BDC906FB84D85E326E8";

pub(crate) struct Eastmoney;

impl Directory for Eastmoney {
    fn source(&self) -> Source {
        Source::Eastmoney
    }

    fn host(&self) -> Host {
        let referer = "https://www.eastmoney.com/";
        Host { name: "searchapi.eastmoney.com", referer, encoding: UTF_8 }
    }

    fn target(&self, query: &str) -> String {
        format!("/api/suggest/get?type=14&count=10&token={SITE_TOKEN}&input={query}")
    }

    fn hits(&self, reply: &str) -> Option<Vec<Hit>> {
        // The JSON may come wrapped in a callback.
        let json = reply.get(reply.find('{')?..=reply.rfind('}')?)?;
        let reply: Value = serde_json::from_str(json).ok()?;
        let table = reply.get("QuotationCodeTable").filter(|table| table["Status"] == 0)?;
        Some(table["Data"].as_array().into_iter().flatten().filter_map(hit).collect())
    }
}

fn hit(row: &Value) -> Option<Hit> {
    let (market, code) = row["QuoteID"].as_str()?.split_once('.')?;
    let exchange = match (market, row["SecurityTypeName"].as_str()?) {
        ("1", _) => Exchange::Shanghai,
        // Market 0 holds Shenzhen, Beijing and the over-the-counter board.
        ("0", "京A") => Exchange::Beijing,
        ("0", "指数") if code.starts_with("899") => Exchange::Beijing,
        ("0", _) if code.starts_with(['0', '1', '2', '3']) => Exchange::Shenzhen,
        ("116", _) => Exchange::HongKong,
        ("105" | "106" | "107", _) => Exchange::Us,
        // Its codes for foreign indices are its own: `100.NDX` is the Nasdaq Composite.
        _ => return None,
    };
    Hit::new(Symbol::new(exchange, code).ok()?, row["Name"].as_str()?, row["PinYin"].as_str())
}
