//! `exchange_rate`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Currency, Market};
use xclaw_market::{MarketData, Sourced};

use super::error::explain;
use super::subject::exchange_time;
use crate::figures::{self, padded, price};
use crate::template::render;

/// 查询人民币、离岸人民币(CNH)、港币、美元之间的汇率，换算外汇金额
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// 默认USD
    base: Option<Currency>,
    /// 默认CNY
    quote: Option<Currency>,
    /// 要换算的base金额
    #[schemars(range(min = 0, max = 1e15))]
    amount: Option<f64>,
}

pub(crate) struct ExchangeRate(pub Arc<MarketData>);

#[async_trait]
impl Tool for ExchangeRate {
    type Args = Args;

    const NAME: &'static str = "exchange_rate";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (base, quote) =
            (args.base.unwrap_or(Currency::Usd), args.quote.unwrap_or(Currency::Cny));
        if base == quote {
            return Err(ToolError::new(format!(
                "base 和 quote 都是 {base}，请给出两种不同的货币。"
            )));
        }
        let found = self.0.exchange_rate(base, quote).await;
        let Sourced { source, value } =
            found.map_err(|error| explain(&format!("{base}/{quote}"), &error))?;
        let amount = args.amount.and_then(|amount| amount.to_string().parse::<Decimal>().ok());
        let converted = (amount.and_then(|amount| amount.checked_mul(value.rate)))
            .map(|sum| sum.round_dp_with_strategy(2, RoundingStrategy::MidpointAwayFromZero));
        let stale = value.is_stale(self.0.now());
        let context = context! {
            base => base.to_string(),
            quote => quote.to_string(),
            rate => padded(value.rate, 4),
            prev_close => value.prev_close.map(|rate| padded(rate, 4)),
            amount => amount.map(price),
            converted => converted.map(price),
            as_of => Market::Cn.time_zone().to_datetime(value.as_of).strftime("%F %T").to_string(),
            source => source.name(),
            stale,
        };
        let data = json!({
            "base": base,
            "quote": quote,
            "rate": figures::json(Some(value.rate)),
            "prev_close": figures::json(value.prev_close),
            "amount": figures::json(amount),
            "converted": figures::json(converted),
            "as_of": exchange_time(Market::Cn, value.as_of),
            "source": source.id(),
            "stale": stale,
        });
        Ok(Output::new(render("exchange_rate", context)?, data))
    }
}
