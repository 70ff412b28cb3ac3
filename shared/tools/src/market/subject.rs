//! What every tool about one security does first, and how its result begins.

use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xclaw_agent::ToolError;
use xclaw_finance::{Currency, Market, Symbol};
use xclaw_market::{BarsRequest, Hint, History, Listing, MarketData, Meaning};

use super::error::explain;
use crate::template::render;

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum AssetType {
    Stock,
    Index,
    Future,
}

pub(crate) fn hint(market: Option<Market>, kind: Option<AssetType>) -> Result<Hint, ToolError> {
    if kind == Some(AssetType::Future) {
        return Err(ToolError::new("不支持期货行情，只能查询股票、场内基金、可转债和指数。"));
    }
    Ok(Hint { market, index: kind == Some(AssetType::Index) })
}

/// The security that the arguments `symbol`, `market` and `asset_type` mean.
pub async fn interpret(
    data: &MarketData,
    symbol: &str,
    market: Option<Market>,
    kind: Option<AssetType>,
) -> Result<Meaning, ToolError> {
    data.interpret(symbol, hint(market, kind)?).await.map_err(|error| explain(symbol, &error))
}

/// [`interpret`] without the doubts.
pub(crate) async fn resolve(
    data: &MarketData,
    symbol: &str,
    market: Option<Market>,
    kind: Option<AssetType>,
) -> Result<Listing, ToolError> {
    Ok(interpret(data, symbol, market, kind).await?.listing)
}

/// `text`, then what else the symbol could have meant.
pub fn with_doubts(
    text: String,
    others: impl Serialize,
    unchecked: bool,
) -> Result<String, ToolError> {
    let doubts = render("other_meanings", context!(others => Serde(&others), unchecked))?;
    Ok(if doubts.is_empty() { text } else { format!("{text}\n{doubts}") })
}

/// `贵州茅台（600519.SH）` or `苹果（AAPL.US，美股）`.
pub fn title(listing: &Listing) -> String {
    let market = match listing.symbol.market() {
        Market::Cn => "",
        Market::Hk => "，港股",
        Market::Us => "，美股",
    };
    format!("{}（{}{market}）", listing.name, listing.symbol)
}

pub(crate) fn money(currency: Currency, market: Market) -> &'static str {
    match currency {
        Currency::Cny | Currency::Cnh if market == Market::Hk => "元人民币",
        Currency::Cny | Currency::Cnh => "元",
        Currency::Hkd => "港元",
        Currency::Usd => "美元",
    }
}

/// What `symbol`'s price is counted in.
pub fn unit(symbol: &Symbol) -> &'static str {
    if symbol.is_index() { "点" } else { money(symbol.currency(), symbol.market()) }
}

/// RFC 3339, to the second, with the exchange's offset.
pub(crate) fn exchange_time(market: Market, time: Timestamp) -> String {
    format!("{:.0}", time.display_with_offset(market.time_zone().to_offset(time)))
}

/// A security with its bars.
pub(crate) struct Subject {
    pub listing: Listing,
    pub history: History,
    others: Vec<Listing>,
    unchecked: bool,
}

impl Subject {
    pub(crate) async fn load(
        data: &MarketData,
        Meaning { mut listing, others, unchecked }: Meaning,
        request: BarsRequest,
    ) -> Result<Self, ToolError> {
        let history = data.history(&listing.symbol, request).await;
        let history = history.map_err(|error| explain(&listing.symbol.to_string(), &error))?;
        if let (None, Some(name)) = (listing.known_name(), &history.name) {
            listing.name.clone_from(name);
        }
        Ok(Self { listing, history, others, unchecked })
    }

    /// The title, then a line with the kind of bars, their unit, last date and source, then a line
    /// for each warning.
    pub(crate) fn header(&self) -> Result<String, ToolError> {
        let history = &self.history;
        let fetched_at = Market::Cn.time_zone().to_datetime(history.fetched_at);
        let context = context! {
            title => title(&self.listing),
            period => Serde(history.period),
            adjust => Serde(history.adjust),
            proportional => history.proportional,
            index => history.symbol.is_index(),
            unit => unit(&history.symbol),
            as_of => Serde(history.bars.last().map(|bar| bar.date)),
            source => history.source.name(),
            from_file => history.source == xclaw_market::Source::File,
            fetched_at => fetched_at.strftime("%F %R").to_string(),
            unfinished => history.unfinished,
            stale => history.stale,
            notes => Serde(&history.notes),
        };
        with_doubts(render("bars_header", context)?, &self.others, self.unchecked)
    }

    /// The header's facts for programs, with the keys of the object `more` added.
    pub(crate) fn data(&self, more: Value) -> Value {
        let history = &self.history;
        let mut data = json!({
            "symbol": history.symbol,
            "name": self.listing.known_name(),
            "currency": history.currency,
            "source": history.source.id(),
            "period": history.period,
            "adjust": history.adjust,
            "proportional": history.proportional,
            "as_of": history.bars.last().map(|bar| bar.date),
            "fetched_at": exchange_time(history.symbol.market(), history.fetched_at),
            "unfinished": history.unfinished,
            "stale": history.stale,
            "others": self.others,
            "unchecked": self.unchecked,
        });
        if let (Value::Object(data), Value::Object(more)) = (&mut data, more) {
            data.extend(more);
        }
        data
    }
}
