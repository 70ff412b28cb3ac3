//! `etf_premium_analysis`.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::{Decimal, dec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::analytics::{may_be_cross_border, premium_pct};
use xclaw_finance::{Age, Board, Market, Quote, Status};
use xclaw_market::{Found, Listing, MarketData, MarketError, Source};

use crate::figures::{self, padded, price, signed};
use crate::market::error::explain;
use crate::market::subject::{exchange_time, hint, money, title};
use crate::template::render;

/// Further from its price than this many per cent, an undated net value is more likely another
/// day's, or in yuan beside a price in Hong Kong dollars, than a real premium.
const MOST_CREDIBLE: Decimal = dec!(5);
/// In percentage points. Rounding and a few seconds' lag explain less.
const DISAGREEMENT: Decimal = dec!(0.2);

/// 查询ETF的溢价率、折价率和净值（IOPV）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    market: Option<Market>,
}

pub(crate) struct EtfPremiumAnalysis(pub Arc<MarketData>);

/// Why there is no premium.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    NoNav,
    NotTrading,
    NotComparable,
}

/// A price and a net value from one source.
struct Reading {
    source: Source,
    as_of: Timestamp,
    price: Option<Decimal>,
    nav: Option<Decimal>,
}

#[async_trait]
impl Tool for EtfPremiumAnalysis {
    type Args = Args;

    const NAME: &'static str = "etf_premium_analysis";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let found = self.0.look_up(&args.symbol, hint(args.market, None)?).await;
        let found = found.map_err(|error| explain(&args.symbol, &error))?;
        let quote = &found.quote.value;
        let (symbol, market) = (&quote.symbol, quote.symbol.market());
        let title = title(&Listing { symbol: symbol.clone(), name: quote.name.clone() });
        if symbol.is_index() || (market == Market::Cn && symbol.board() != Board::Fund) {
            return Err(ToolError::new(format!("{title}不是场内基金，没有净值和溢价率。")));
        }
        let reading = self.reading(&found).await?;
        let (premium, reason) = match reading.premium(quote) {
            Ok(premium) => (Some(premium), None),
            Err(reason) => (None, Some(reason)),
        };
        let age =
            self.0.calendar().age(&Quote { as_of: reading.as_of, ..quote.clone() }, self.0.now());
        let cross_border = may_be_cross_border(symbol, &quote.name);
        let disputed = (quote.premium_pct)
            .filter(|theirs| premium.is_some_and(|ours| (ours - theirs).abs() > DISAGREEMENT));
        let places = if market == Market::Cn { 3 } else { 2 };
        let context = context! {
            title,
            market => Serde(market),
            money => money(quote.currency, market),
            price => reading.price.map(|price| padded(price, places)),
            nav => reading.nav.map(price),
            premium => premium.map(signed),
            reason => Serde(reason),
            disputed => disputed.map(signed),
            cross_border,
            age => Serde(age),
            as_of => market.time_zone().to_datetime(reading.as_of).strftime("%F %T").to_string(),
            source => reading.source.name(),
            fallback => market == Market::Cn && reading.source != Source::Tencent,
        };
        let data = json!({
            "symbol": symbol,
            "name": quote.name,
            "currency": quote.currency,
            "price": figures::json(reading.price),
            "nav": figures::json(reading.nav),
            "nav_kind": reading.nav.map(|_| if market == Market::Cn { "iopv" } else { "undated" }),
            "premium_pct": figures::json(premium),
            "source_premium_pct": figures::json(premium.and(quote.premium_pct)),
            "reason": reason,
            "cross_border": cross_border,
            "as_of": exchange_time(market, reading.as_of),
            "source": reading.source.id(),
            "stale": age == Age::Stale,
        });
        Ok(Output::new(render("etf_premium_analysis", context)?, data))
    }
}

impl EtfPremiumAnalysis {
    async fn reading(&self, found: &Found) -> Result<Reading, ToolError> {
        let quote = &found.quote.value;
        let Quote { as_of, price, iopv: nav, .. } = *quote;
        let quoted = Reading { source: found.quote.source, as_of, price, nav };
        if quote.symbol.market() == Market::Cn {
            return Ok(quoted);
        }
        match self.0.net_value(&quote.symbol).await {
            Ok(found) if found.value.currency == quote.currency.to_string() => Ok(Reading {
                source: found.source,
                as_of: found.value.as_of.timestamp(),
                price: Some(found.value.price.0),
                nav: Some(found.value.nav.0),
            }),
            Err(gap) if !gap.failures.is_empty() => {
                Err(explain(&quote.symbol.to_string(), &MarketError::Unavailable(gap.failures)))
            }
            _ => Ok(quoted),
        }
    }
}

impl Reading {
    fn premium(&self, quote: &Quote) -> Result<Decimal, Reason> {
        let nav = self.nav.ok_or(Reason::NoNav)?;
        let price = self.price.filter(|_| quote.status == Status::Traded);
        let premium = premium_pct(price.ok_or(Reason::NotTrading)?, nav);
        let credible = |pct: &Decimal| quote.iopv.is_some() || pct.abs() <= MOST_CREDIBLE;
        premium.filter(credible).ok_or(Reason::NotComparable)
    }
}
