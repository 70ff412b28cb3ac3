//! Sina's mainland bars, which are unadjusted, and its factors.

use encoding_rs::GBK;
use jiff::civil::Date;
use serde_json::Value;
use xclaw_finance::{Adjust, Bar, Board, Market, Symbol};

use super::{figure, lot, shares};
use crate::SourceError;
use crate::fetch::Host;
use crate::sources::mainland_key;
use crate::sources::sina::REFERER;

pub(crate) const HOST: Host =
    Host { name: "money.finance.sina.com.cn", referer: REFERER, encoding: GBK };
pub(crate) const FACTORS_HOST: Host = Host { name: "finance.sina.com.cn", ..HOST };

/// It has no factors for Beijing, and a fund's are not plain multipliers.
pub(crate) fn covers(symbol: &Symbol, adjust: Adjust) -> bool {
    let has_factors = matches!(symbol.board(), Board::Main | Board::ChiNext | Board::Star);
    symbol.market() == Market::Cn && (adjust == Adjust::None || has_factors)
}

pub(crate) fn target(symbol: &Symbol, days: usize) -> String {
    let (path, key) = ("/quotes_service/api/json_v2.php", mainland_key(symbol));
    format!("{path}/CN_MarketData.getKLineData?symbol={key}&scale=240&ma=no&datalen={days}")
}

/// `null` is its answer to an unknown symbol. An empty list is how it throttles.
pub(crate) fn read(symbol: &Symbol, reply: &str) -> Result<Vec<Bar>, SourceError> {
    // No recording shows what an index's volume is counted in.
    let unit = lot(symbol).filter(|_| !symbol.is_index()).and(Some(1.0));
    let bar = |row: &Value| {
        let number = |name: &str| figure(row[name].as_str()?);
        Some(Bar {
            date: row["day"].as_str()?.parse().ok()?,
            open: number("open")?,
            high: number("high")?,
            low: number("low")?,
            close: number("close")?,
            volume: shares(number("volume"), unit),
            amount: None,
        })
    };
    match serde_json::from_str::<Option<Vec<Value>>>(reply).map_err(|_| SourceError::Format)? {
        None => Ok(Vec::new()),
        Some(rows) if rows.is_empty() => Err(SourceError::Empty),
        Some(rows) => rows.iter().map(bar).collect::<Option<_>>().ok_or(SourceError::Format),
    }
}

pub(crate) fn factors_target(symbol: &Symbol, adjust: Adjust) -> String {
    let file = if adjust == Adjust::Backward { "hfq" } else { "qfq" };
    format!("/realstock/company/{}/{file}.js", mainland_key(symbol))
}

/// What each of `bars` is to be multiplied by. `None` unless the reply covers them all.
pub(crate) fn factors(bars: &[Bar], adjust: Adjust, reply: &str) -> Option<Vec<f64>> {
    // A comment follows the JSON.
    let json = serde_json::Deserializer::from_str(reply.get(reply.find('{')?..)?);
    let json: Value = json.into_iter().next()?.ok()?;
    let step = |row: &Value| {
        let factor = row["f"].as_f64().or_else(|| figure(row["f"].as_str()?));
        Some((row["d"].as_str()?.parse().ok()?, factor.filter(|factor| *factor > 0.0)?))
    };
    let mut steps: Vec<(Date, f64)> =
        json["data"].as_array()?.iter().map(step).collect::<Option<_>>()?;
    steps.sort_by_key(|(date, _)| *date);
    let factor = |bar: &Bar| {
        let (_, factor) = steps.iter().rfind(|(date, _)| *date <= bar.date)?;
        Some(if adjust == Adjust::Backward { *factor } else { factor.recip() })
    };
    bars.iter().map(factor).collect()
}
