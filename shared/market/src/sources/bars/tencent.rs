//! Tencent's bars. Its adjusted mainland prices have the dividends subtracted.

use encoding_rs::UTF_8;
use jiff::civil::Date;
use serde_json::Value;
use xclaw_finance::{Adjust, Bar, Board, Market, Period, Symbol};

use super::{figure, lot, shares};
use crate::fetch::{Host, encode};
use crate::sources::mainland_key;
use crate::sources::tencent::REFERER;

/// Asking for more than 800 silently gives 640.
pub(crate) const PAGE: usize = 640;

/// One service behind three firewalls, each with what its paths start with.
pub(crate) const HOSTS: [(Host, &str); 3] = [
    (host("web.ifzq.gtimg.cn"), ""),
    (host("ifzq.gtimg.cn"), ""),
    (host("proxy.finance.qq.com"), "/ifzqgtimg"),
];

const fn host(name: &'static str) -> Host {
    Host { name, referer: REFERER, encoding: UTF_8 }
}

/// `None` for the US, where the key is `us` and the code in the quote, such as `AAPL.OQ`.
pub(crate) fn key(symbol: &Symbol) -> Option<String> {
    (symbol.market() != Market::Us).then(|| mainland_key(symbol))
}

pub(crate) struct Page<'a> {
    pub symbol: &'a Symbol,
    pub key: &'a str,
    pub period: Period,
    pub adjust: Adjust,
    /// `None` for the newest page: naming today can lose today's bar.
    pub end: Option<Date>,
    pub count: usize,
}

impl Page<'_> {
    pub(crate) fn target(&self) -> String {
        let path = match (self.symbol.market(), self.adjust) {
            (Market::Cn, _) => "newfqkline/get",
            (Market::Hk, Adjust::None) => "kline/kline",
            (Market::Hk, _) => "hkfqkline/get",
            (Market::Us, _) => "usfqkline/get",
        };
        let ((adjust, period), key, count) = (self.words(), encode(self.key), self.count);
        let end = self.end.map(|end| end.to_string()).unwrap_or_default();
        format!("/appstock/app/{path}?param={key},{period},,{end},{count},{adjust}")
    }

    /// `None` when the reply is not in the layout we know.
    pub(crate) fn read(&self, reply: &str) -> Option<Vec<Bar>> {
        let reply: Value = serde_json::from_str(reply.get(reply.find('{')?..)?).ok()?;
        let (data, (adjust, period)) = (&reply["data"][self.key], self.words());
        // With nothing to adjust, the rows come under the plain name. So do unadjusted ones, which
        // a dividend gives away.
        let paid = |row: &Value| row[6]["FHcontent"].as_str().is_some_and(|it| !it.is_empty());
        let plain = data[period].as_array().filter(|rows| !rows.iter().any(paid));
        let rows = data[format!("{adjust}{period}")].as_array().or(plain)?;
        rows.iter().map(|row| self.bar(row)).collect()
    }

    fn bar(&self, row: &Value) -> Option<Bar> {
        let number = |at: usize| figure(row[at].as_str()?);
        let unit = if self.symbol.board() == Board::Star { Some(1.0) } else { lot(self.symbol) };
        let amount = number(8).filter(|wan| *wan > 0.0 && self.symbol.market() == Market::Cn);
        Some(Bar {
            date: row[0].as_str()?.parse().ok()?,
            open: number(1)?,
            close: number(2)?,
            high: number(3)?,
            low: number(4)?,
            volume: shares(number(5), unit),
            amount: amount.map(|wan| (wan * 1e4).round()),
        })
    }

    fn words(&self) -> (&'static str, &'static str) {
        let adjust = match self.adjust {
            Adjust::None => "",
            Adjust::Forward => "qfq",
            Adjust::Backward => "hfq",
        };
        let period = match self.period {
            Period::Daily => "day",
            Period::Weekly => "week",
            Period::Monthly => "month",
        };
        (adjust, period)
    }
}
