//! What the market pays for a company, from each source.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_finance::{Market, Symbol};

use crate::research::Figure;
use crate::research::datacenter::Query;
use crate::research::json::{self, Field};
use crate::research::part::Attempt;
use crate::sources::{QuoteFeed, Tencent};
use crate::{MarketData, Source, SourceError};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Valuation {
    /// The day of the price that the ratios rest on.
    pub date: Date,
    /// Of `price` and `total_cap`.
    pub currency: String,
    pub price: Option<Figure>,
    pub total_cap: Option<Figure>,
    /// Negative on a loss.
    pub pe_ttm: Option<Figure>,
    pub pb: Option<Figure>,
    pub dividend_yield_pct: Option<Figure>,
}

impl Valuation {
    fn known(self) -> Option<Self> {
        self.total_cap.or(self.pe_ttm).or(self.pb).map(|_| self)
    }
}

fn multiple(figure: Option<Figure>) -> Option<Figure> {
    figure?.rounded().nonzero()
}

impl MarketData {
    pub(super) fn tencent_valuation<'a>(&'a self, symbol: &'a Symbol) -> Attempt<'a, Valuation> {
        let key = Tencent.quote_key(symbol);
        self.attempt(Source::Tencent, Tencent.host(), Tencent.target(&key), move |reply| {
            let rows = Tencent.rows(reply)?;
            let Some(row) = rows.get(&key) else { return Ok(None) };
            let quote = Tencent.quote(symbol, &row).ok_or(SourceError::Format)?;
            quote.check()?;
            let (pb, dividend_yield) = match symbol.market() {
                Market::Cn => (46, Some(64)),
                Market::Hk => (58, Some(47)),
                Market::Us => (51, None),
            };
            // A delisted company's ratios are leftovers.
            let ratio = |at| quote.price.and(multiple(row.number(at).map(Figure)));
            let valuation = Valuation {
                date: symbol.market().date_at(quote.as_of),
                currency: quote.currency.to_string(),
                price: quote.price.map(Figure),
                total_cap: quote.total_cap.map(Figure),
                pe_ttm: quote.pe_ttm.map(Figure),
                pb: ratio(pb),
                dividend_yield_pct: dividend_yield.and_then(ratio),
            };
            Ok(valuation.known())
        })
    }

    pub(super) fn eastmoney_valuation<'a>(&'a self, symbol: &'a Symbol) -> Attempt<'a, Valuation> {
        let filter = vec![("SECURITY_CODE", symbol.code().into())];
        let query = Query { report: "RPT_VALUEANALYSIS_DET", filter, sort: "TRADE_DATE", rows: 1 };
        let read = |row: &Value| {
            let valuation = Valuation {
                date: row["TRADE_DATE"].date()?,
                currency: "CNY".into(),
                total_cap: row["TOTAL_MARKET_CAP"].figure().and_then(Figure::positive),
                pe_ttm: multiple(row["PE_TTM"].figure()),
                pb: multiple(row["PB_MRQ"].figure()),
                ..Valuation::default()
            };
            valuation.known()
        };
        self.datacenter(query, move |list| {
            Ok(json::rows(list, read)?.into_iter().flatten().max_by_key(|it| it.date))
        })
    }
}

pub(super) fn from_yahoo(summary: &Value, market: Market) -> Option<Valuation> {
    let (price, detail) = (&summary["price"], &summary["summaryDetail"]);
    let currency = price["currency"].currency()?;
    // Yahoo divides the price by a book value in the reporting currency, whichever that is.
    let comparable = summary["financialData"]["financialCurrency"] == currency;
    let pb = summary["defaultKeyStatistics"]["priceToBook"].figure().filter(|_| comparable);
    let valuation = Valuation {
        date: price["regularMarketTime"].epoch(market)?.date(),
        currency,
        price: price["regularMarketPrice"].figure().and_then(Figure::positive),
        total_cap: price["marketCap"].figure().and_then(Figure::positive),
        pe_ttm: multiple(detail["trailingPE"].figure()),
        pb: multiple(pb),
        dividend_yield_pct: super::percent(&detail["dividendYield"]),
    };
    valuation.known()
}
