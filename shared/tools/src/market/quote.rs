//! `stock_quote`.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Age, Board, Market, Status};
use xclaw_market::{Found, MarketData};

use super::error::explain;
use super::subject::{AssetType, hint, money, with_doubts};
use crate::figures::{self, large, price, signed};
use crate::template::render;

/// 查询A股、港股、美股、ETF、指数的最新行情
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// 代码、名称或拼音缩写
    symbol: String,
    /// 用户指明市场时才填
    market: Option<Market>,
    asset_type: Option<AssetType>,
}

pub(crate) struct StockQuote(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockQuote {
    type Args = Args;

    const NAME: &'static str = "stock_quote";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let hint = hint(args.market, args.asset_type)?;
        let found = self.0.look_up(&args.symbol, hint).await;
        let found = found.map_err(|error| explain(&args.symbol, &error))?;
        Ok(Output::new(text(&found, args.market)?, data(&found)))
    }
}

fn text(found: &Found, asked: Option<Market>) -> Result<String, ToolError> {
    let quote = &found.quote.value;
    let (market, board) = (quote.symbol.market(), quote.symbol.board());
    let money = money(quote.currency, market);
    let shares = if board == Board::Fund { "份" } else { "股" };
    // Mainland funds and bonds tick in thousandths.
    let price = |value| match board {
        Board::Fund | Board::Bond => figures::padded(value, 3),
        _ => price(value),
    };
    let sum = |value: Option<Decimal>| value.map(|value| large(value) + money);
    let at =
        |market: Market, time| market.time_zone().to_datetime(time).strftime("%F %T").to_string();
    let context = context! {
        name => &quote.name,
        symbol => quote.symbol.to_string(),
        market => Serde(market),
        old_beijing_code => board == Board::Beijing && !quote.symbol.code().starts_with("920"),
        status => Serde(quote.status),
        unit => if board == Board::Index { "点" } else { money },
        price => quote.price.map(price),
        change => quote.change().map(signed),
        change_pct => quote.change_pct().map(signed),
        day => list([
            ("前收", quote.prev_close.map(price)),
            ("开盘", quote.open.map(price)),
            ("最高", quote.high.map(price)),
            ("最低", quote.low.map(price)),
            ("涨停价", quote.limit_up.map(price)),
            ("跌停价", quote.limit_down.map(price)),
        ]),
        size => list([
            ("成交量", quote.volume.map(|volume| large(volume.into()) + shares)),
            ("成交额", sum(quote.amount)),
            ("总市值", sum(quote.total_cap)),
            ("市盈率(TTM)", quote.pe_ttm.map(price)),
        ]),
        extended => quote.extended.map(|it| context!(price => price(it.price), at => at(market, it.at))),
        as_of => at(market, quote.as_of),
        as_of_beijing => at(Market::Cn, quote.as_of),
        date => market.time_zone().to_datetime(quote.as_of).date().to_string(),
        age => Serde(found.age),
        source => found.quote.source.name(),
        other_market => asked.is_some_and(|asked| asked != market),
    };
    with_doubts(render("stock_quote", context)?, &found.others, found.unchecked)
}

/// The figures that are known, each after its label.
fn list<const N: usize>(figures: [(&str, Option<String>); N]) -> String {
    let known =
        figures.into_iter().filter_map(|(label, value)| Some(format!("{label} {}", value?)));
    known.collect::<Vec<_>>().join("，")
}

fn data(found: &Found) -> Value {
    let quote = &found.quote.value;
    let zone = quote.symbol.market().time_zone();
    let time = |time: Timestamp| time.display_with_offset(zone.to_offset(time)).to_string();
    let extended = (quote.extended)
        .map(|trade| json!({"price": figures::json(Some(trade.price)), "as_of": time(trade.at)}));
    json!({
        "symbol": quote.symbol,
        "name": quote.name,
        "currency": quote.currency,
        "index": quote.symbol.is_index(),
        "price": figures::json(quote.price),
        "prev_close": figures::json(quote.prev_close),
        "change": figures::json(quote.change()),
        "change_pct": figures::json(quote.change_pct()),
        "open": figures::json(quote.open),
        "high": figures::json(quote.high),
        "low": figures::json(quote.low),
        "bid": figures::json(quote.bid),
        "ask": figures::json(quote.ask),
        "volume": quote.volume,
        "amount": figures::json(quote.amount),
        "limit_up": figures::json(quote.limit_up),
        "limit_down": figures::json(quote.limit_down),
        "lot_size": quote.lot_size,
        "pe_ttm": figures::json(quote.pe_ttm),
        "float_cap": figures::json(quote.float_cap),
        "total_cap": figures::json(quote.total_cap),
        "extended": extended,
        "as_of": time(quote.as_of),
        "source": found.quote.source.id(),
        "status": quote.status,
        "suspended": quote.status == Status::Suspended,
        "stale": found.age == Age::Stale,
        "others": found.others,
        "unchecked": found.unchecked,
    })
}
