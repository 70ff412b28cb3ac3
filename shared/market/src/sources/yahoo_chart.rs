//! Yahoo's chart, which gives bars, a quote or an exchange rate.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use reqwest::StatusCode;
use rust_decimal::Decimal;
use serde_json::Value;
use xclaw_finance::{Bar, Currency, ExchangeRate, Market, Quote, Symbol};

use super::row;
use crate::SourceError;
use crate::fetch::{Reply, encode};

pub(crate) struct Chart {
    json: Value,
    zone: TimeZone,
}

impl Chart {
    /// `span` is the part of the query that says which days.
    pub(crate) fn target(key: &str, span: &str) -> String {
        format!("/v8/finance/chart/{}?interval=1d&events=div,split&{span}", encode(key))
    }

    /// `None` is Yahoo's own word that it has no such symbol, which a firewall's 404 is not.
    pub(crate) fn read(key: &str, reply: &Reply) -> Result<Option<Self>, SourceError> {
        let mut json: Value = serde_json::from_str(&reply.body).unwrap_or_default();
        if reply.status == StatusCode::NOT_FOUND && json["chart"]["error"]["code"] == "Not Found" {
            return Ok(None);
        }
        reply.text()?;
        let json = json.pointer_mut("/chart/result/0").map(Value::take).unwrap_or_default();
        // It drops the `USD` from a dollar rate's name.
        let named = json["meta"]["symbol"]
            .as_str()
            .is_some_and(|it| it == key || format!("USD{it}") == key);
        let zone = json["meta"]["exchangeTimezoneName"].as_str().filter(|_| named);
        let zone = zone.and_then(|name| TimeZone::get(name).ok()).ok_or(SourceError::Format)?;
        Ok(Some(Self { json, zone }))
    }

    /// Each day as it traded, with its forward factor. Yahoo has already divided by every split,
    /// so the chart must reach the present for them all to be undone.
    pub(crate) fn days(&self, symbol: &Symbol) -> Option<Vec<(Bar, Option<f64>)>> {
        let split = |event: &Value| {
            let ratio = event["numerator"].as_f64()? / event["denominator"].as_f64()?;
            (ratio.is_finite() && ratio > 0.0).then_some((self.date(&event["date"])?, ratio))
        };
        let splits = self.json["events"]["splits"].as_object().into_iter().flatten();
        let splits: Vec<_> = splits.map(|(_, event)| split(event)).collect::<Option<_>>()?;
        let day = |(at, date): (usize, Date)| {
            let ratio: f64 = splits.iter().filter(|it| it.0 > date).map(|it| it.1).product();
            let price = |name| unsplit(short(self.cell(name, at))?, ratio);
            let volume = self.cell("volume", at).as_f64().filter(|shares| *shares >= 0.0);
            let volume = volume.filter(|shares| is_counted(symbol, *shares));
            let bar = Bar {
                date,
                open: price("open")?,
                high: price("high")?,
                low: price("low")?,
                close: price("close")?,
                volume: super::bars::shares(volume, Some(ratio.recip())),
                amount: None,
            };
            let adjusted = short(&self.json["indicators"]["adjclose"][0]["adjclose"][at]);
            // It fills some days without trading with the last close.
            let filler = bar.volume == Some(0) && bar.high == bar.low;
            (!filler).then_some((bar, adjusted.map(|adjusted| adjusted / bar.close)))
        };
        Some(self.dates()?.into_iter().enumerate().filter_map(day).collect())
    }

    pub(crate) fn quote(&self, symbol: &Symbol) -> Option<Quote> {
        let (meta, (as_of, prev_close)) = (&self.json["meta"], self.latest()?);
        let name = ["longName", "shortName"].iter().find_map(|key| row::name(meta[key].as_str()?));
        let date = self.zone.to_datetime(as_of).date();
        let today = self.dates()?.iter().position(|it| *it == date);
        let volume = meta["regularMarketVolume"].as_u64();
        Some(row::settle(Quote {
            currency: serde_json::from_value(meta["currency"].clone()).ok()?,
            price: decimal(meta["regularMarketPrice"].as_f64()),
            prev_close,
            open: today
                .and_then(|at| decimal(short(self.cell("open", at))))
                .map(|it| it.round_dp(4)),
            high: decimal(meta["regularMarketDayHigh"].as_f64()),
            low: decimal(meta["regularMarketDayLow"].as_f64()),
            volume: volume.filter(|shares| is_counted(symbol, *shares as f64)),
            ..Quote::new(symbol.clone(), name?, as_of)
        }))
    }

    pub(crate) fn rate(&self, base: Currency, quote: Currency) -> Option<ExchangeRate> {
        let (as_of, prev_close) = self.latest()?;
        let rate = decimal(self.json["meta"]["regularMarketPrice"].as_f64())?;
        Some(ExchangeRate { base, quote, rate, prev_close, as_of })
    }

    /// The time of the last price, and the close of the day before it. The chart's own "previous
    /// close" is the one before its first day.
    fn latest(&self) -> Option<(Timestamp, Option<Decimal>)> {
        let as_of =
            Timestamp::from_second(self.json["meta"]["regularMarketTime"].as_i64()?).ok()?;
        let date = self.zone.to_datetime(as_of).date();
        let before = self.dates()?.iter().rposition(|it| *it < date);
        Some((as_of, before.and_then(|at| decimal(short(self.cell("close", at))))))
    }

    fn dates(&self) -> Option<Vec<Date>> {
        self.json["timestamp"].as_array().into_iter().flatten().map(|it| self.date(it)).collect()
    }

    fn date(&self, second: &Value) -> Option<Date> {
        Some(self.zone.to_datetime(Timestamp::from_second(second.as_i64()?).ok()?).date())
    }

    fn cell(&self, column: &str, at: usize) -> &Value {
        &self.json["indicators"]["quote"][0][column][at]
    }
}

/// An index's volume is 0 when unknown, and of no clear unit in Hong Kong.
fn is_counted(symbol: &Symbol, shares: f64) -> bool {
    !symbol.is_index() || (shares > 0.0 && symbol.market() == Market::Us)
}

/// Its bars are 32-bit floats written out in full: 269.70001220703125 is 269.7.
fn short(value: &Value) -> Option<f64> {
    (value.as_f64()? as f32).to_string().parse().ok()
}

/// The product has six good digits, and noise after them.
fn unsplit(price: f64, ratio: f64) -> Option<f64> {
    if ratio == 1.0 { Some(price) } else { format!("{:.5e}", price * ratio).parse().ok() }
}

fn decimal(value: Option<f64>) -> Option<Decimal> {
    row::number(&value?.to_string()).filter(|number| *number > Decimal::ZERO)
}
