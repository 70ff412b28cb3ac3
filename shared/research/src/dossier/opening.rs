//! Finding the security, its bars and its price.

use std::sync::Arc;

use futures::future::{OptionFuture, join};
use jiff::civil::Date;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::Decimal;
use serde_json::json;
use xclaw_agent::ToolError;
use xclaw_finance::rules::Rules;
use xclaw_finance::{Market, Quote, Status, half_width};
use xclaw_market::{BarsRequest, History, Listing, MarketData, Meaning, Source, Sourced};
use xclaw_tools::figures::rounded;
use xclaw_tools::{explain, interpret, title, unit, with_doubts};

use super::Dossier;
use super::shelf::{Shelf, days_between};
use crate::Research;
use crate::template::render;

/// A year to look at and a year to warm up on, in one page at every source.
const BARS: usize = 600;
const OLDEST_DAYS: i64 = 365;

impl Dossier {
    /// Fails, in words for the user, for an unknown or ambiguous symbol and when there is no usable price.
    pub(crate) async fn open(
        research: &Research,
        symbol: &str,
        as_of: Option<Date>,
    ) -> Result<Arc<Self>, ToolError> {
        let market = research.0.market.clone();
        let meaning = interpret(&market, symbol, None, None).await;
        let Meaning { mut listing, others, unchecked } = meaning.map_err(|error| {
            if error.data["error"] == "unavailable" { no_data(symbol, &error.text) } else { error }
        })?;
        let symbol = listing.symbol.clone();
        let today = market.today(symbol.market());
        if let Some(day) = as_of.filter(|day| *day > today) {
            let text = format!("as_of 不能是未来的日期：{day} 晚于交易所的今天（{today}）。");
            return Err(ToolError::new(text).with_data(json!({"error": "future_date"})));
        }

        let request =
            BarsRequest { end: as_of, warm_up: BARS, proportional: true, ..Default::default() };
        let lot_varies = Rules::of(&symbol, None).lot_is_guessed();
        let quote =
            OptionFuture::from((as_of.is_none() || lot_varies).then(|| market.quote(&symbol)));
        let (history, quote) = join(market.history(&symbol, request), quote).await;
        let mut history = history.map_err(|error| {
            no_data(&title(&listing), &explain(&symbol.to_string(), &error).text)
        })?;
        let quote = quote.and_then(Result::ok);
        let lot = quote.as_ref().filter(|_| lot_varies).and_then(|quote| quote.value.lot_size);
        if let (None, Some(name)) = (
            listing.known_name(),
            history.name.take().or(quote.as_ref().map(|it| it.value.name.clone())),
        ) {
            listing.name = name;
        }
        let searched_as = listing.clone();
        let quote = quote.filter(|_| as_of.is_none());
        if as_of.is_some() {
            listing.name = without_marks(&listing);
        }
        rebase(&mut history);

        let price = Price::newest(&market, &history, quote.as_ref())
            .ok_or_else(|| no_data(&title(&listing), "没有有效的价格。"))?;
        let newest = history.bars.last().map_or(price.date, |bar| bar.date);
        if days_between(newest, as_of.unwrap_or(today)) >= OLDEST_DAYS {
            return Err(no_data(
                &title(&listing),
                &format!("最新的日线是 {newest} 的，已超过一年。"),
            ));
        }
        let quote = quote.map(|quote| quote.value);
        let behind = market.calendar().is_behind(
            symbol.market(),
            price.date,
            as_of.unwrap_or(Date::MAX),
            market.now(),
        );
        let line = context! {
            price => Serde(price.value),
            change => Serde(price.change_pct),
            unit => unit(&symbol),
            date => price.date.to_string(),
            time => price.time,
            settled => price.settled,
            source => price.source.name(),
            status => Serde(quote.as_ref().map(|quote| quote.status)),
            stale => behind,
            unbased => as_of.is_some() && history.raw_closes.is_none() && !symbol.is_index(),
        };
        Ok(Arc::new(Self {
            rules: Rules::of(&symbol, listing.known_name()).with_lot(lot),
            commission: research.0.settings.commissions.of(symbol.market()),
            doubts: with_doubts(String::new(), others, unchecked)?.trim().into(),
            price_line: render("dossier/price", line)?,
            price: price.value,
            date: price.date,
            settled: price.settled,
            market,
            listing,
            as_of,
            history,
            quote,
            behind,
            searched_as,
            shelf: Shelf::default(),
        }))
    }
}

fn no_data(subject: &str, why: &str) -> ToolError {
    ToolError::new(format!("{subject}没有可用的行情数据，无法分析，不给评级。\n{why}"))
        .with_data(json!({"error": "no_data"}))
}

struct Price {
    value: Decimal,
    change_pct: Option<Decimal>,
    date: Date,
    /// At the exchange.
    time: Option<String>,
    settled: bool,
    source: Source,
}

impl Price {
    /// A file's bars may be on another scale than the quote, so they give their own price.
    fn newest(
        market: &MarketData,
        history: &History,
        quote: Option<&Sourced<Quote>>,
    ) -> Option<Self> {
        let (last, earlier) = history.bars.split_last()?;
        let place = history.symbol.market();
        if let Some(Sourced { source, value: quote }) = quote
            && let (Status::Traded, Some(value)) = (quote.status, quote.price)
            && let date = place.date_at(quote.as_of)
            && date >= last.date
            && history.source != Source::File
        {
            let session = market.calendar().session(place, date);
            return Some(Self {
                value,
                change_pct: quote.change_pct(),
                date,
                time: Some(place.time_zone().to_datetime(quote.as_of).strftime("%R").to_string()),
                settled: session.is_none_or(|it| it.settled <= market.now()),
                source: *source,
            });
        }
        let change = earlier.last().map(|before| (last.close / before.close - 1.0) * 100.0);
        Some(Self {
            value: rounded(last.close, 4).filter(|price| !price.is_zero())?,
            change_pct: change.and_then(|change| rounded(change, 2)),
            date: last.date,
            time: None,
            settled: !history.unfinished,
            source: history.source,
        })
    }
}

/// Scales the bars so that the last close is as it traded, which undoes every later dividend and split.
fn rebase(history: &mut History) {
    let traded = history.raw_closes.as_ref().and_then(|closes| closes.last());
    let Some(factor) = traded.zip(history.bars.last()).map(|(raw, bar)| raw / bar.close) else {
        return;
    };
    for bar in &mut history.bars {
        for price in [&mut bar.open, &mut bar.high, &mut bar.low, &mut bar.close] {
            *price = (*price * factor * 1e6).round() / 1e6;
        }
    }
}

/// Today's name without what the mainland's exchanges add to it for a time.
fn without_marks(listing: &Listing) -> String {
    if listing.symbol.market() != Market::Cn {
        return listing.name.clone();
    }
    let name = half_width(&listing.name);
    let marks = ["XD", "XR", "DR", "S*ST", "*ST", "SST", "ST", "退市"];
    let bare = marks.iter().fold(name.as_str(), |name, mark| name.trim_start_matches(mark));
    bare.trim_end_matches('退').trim().into()
}
