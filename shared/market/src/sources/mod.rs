//! The vendors' protocols: what to ask for, and how to read the reply. No I/O happens here.

pub(crate) mod bars;
mod eastmoney;
pub(crate) mod eastmoney_quotes;
mod row;
mod sina;
mod tencent;
#[cfg(test)]
mod tests;
pub(crate) mod yahoo;
mod yahoo_chart;

use serde::{Deserialize, Serialize};
use xclaw_finance::{Currency, Exchange, ExchangeRate, Quote, Symbol};

pub(crate) use eastmoney::Eastmoney;
pub(crate) use row::{Row, Rows};
pub(crate) use sina::Sina;
pub(crate) use tencent::Tencent;

use crate::fetch::Host;
use crate::{Listing, SourceError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Tencent,
    Sina,
    Eastmoney,
    Yahoo,
    Szse,
    Tonghuashun,
    /// The user's own bars.
    File,
}

impl Source {
    /// The name for programs and logs.
    pub fn id(self) -> &'static str {
        match self {
            Self::Tencent => "tencent",
            Self::Sina => "sina",
            Self::Eastmoney => "eastmoney",
            Self::Yahoo => "yahoo",
            Self::Szse => "szse",
            Self::Tonghuashun => "tonghuashun",
            Self::File => "file",
        }
    }

    /// The name for users.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tencent => "腾讯财经",
            Self::Sina => "新浪财经",
            Self::Eastmoney => "东方财富",
            Self::Yahoo => "雅虎财经",
            Self::Szse => "深交所",
            Self::Tonghuashun => "同花顺",
            Self::File => "本地文件",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sourced<T> {
    pub source: Source,
    pub value: T,
}

/// A host that answers a list of keys with a row for each that it knows.
pub(crate) trait QuoteFeed: Sync {
    fn source(&self) -> Source;
    fn host(&self) -> Host;
    /// `keys` are joined by commas.
    fn target(&self, keys: &str) -> String;
    fn rows(&self, reply: &str) -> Result<Rows, SourceError>;
    fn quote_key(&self, symbol: &Symbol) -> String;
    /// `None` when the row is not in the layout we know.
    fn quote(&self, symbol: &Symbol, row: &Row) -> Option<Quote>;
    fn rate_key(&self, base: Currency, quote: Currency) -> String;
    fn rate(&self, base: Currency, quote: Currency, row: &Row) -> Option<ExchangeRate>;
}

/// A host that finds securities by name or pinyin.
pub(crate) trait Directory: Sync {
    fn source(&self) -> Source;
    fn host(&self) -> Host;
    /// `query` is percent-encoded.
    fn target(&self, query: &str) -> String;
    /// Best first, without what we cannot quote. `None` when the reply is not in the layout we know.
    fn hits(&self, reply: &str) -> Option<Vec<Hit>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hit {
    pub listing: Listing,
    /// Initials, in lower case.
    pub pinyin: Option<String>,
}

impl Hit {
    fn new(symbol: Symbol, name: &str, pinyin: Option<&str>) -> Option<Self> {
        // A Hong Kong stock has hundreds of warrants named after it.
        let warrant = symbol.exchange() == Exchange::HongKong
            && matches!(symbol.code().parse(), Ok(10_000..=29_999 | 47_000..=69_999));
        let listing = Listing { symbol, name: row::name(name)? };
        (!warrant).then(|| Self { listing, pinyin: pinyin.map(str::to_lowercase) })
    }
}

/// `sh600519`, as Tencent and Sina both write it.
fn mainland_key(symbol: &Symbol) -> String {
    format!("{}{}", symbol.exchange().suffix().to_lowercase(), symbol.code())
}

/// Tencent and Sina both call the S&P 500 `INX`.
fn us_code(symbol: &Symbol) -> &str {
    if symbol.code() == "SPX" { "INX" } else { symbol.code() }
}
