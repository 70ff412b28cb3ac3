//! Eastmoney's quotes: one security in detail, or a list.

use encoding_rs::UTF_8;
use jiff::Timestamp;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::Value;
use xclaw_finance::{Board, Exchange, Market, Quote, Symbol};

use super::bars::lot;
use super::row;
use crate::fetch::Host;

pub(crate) const HOST: Host =
    Host { name: "push2.eastmoney.com", referer: "https://quote.eastmoney.com/", encoding: UTF_8 };

/// The numbers of the fields for name, time, price, previous close, open, high, low, volume,
/// amount, float cap and total cap.
type Layout = [u16; 11];
const SINGLE: Layout = [58, 86, 43, 60, 46, 44, 45, 47, 48, 117, 116];
const LIST: Layout = [14, 124, 2, 18, 17, 15, 16, 5, 6, 21, 20];

/// What Eastmoney may call `symbol`. A US ticker is under one of three exchanges.
pub(crate) fn ids(symbol: &Symbol) -> Vec<String> {
    let (markets, code): (&[u8], _) = match (symbol.exchange(), symbol.code()) {
        (Exchange::Shanghai, code) => (&[1], code),
        (Exchange::Shenzhen | Exchange::Beijing, code) => (&[0], code),
        (Exchange::HongKong, code @ "HSI") | (Exchange::Us, code @ "SPX") => (&[100], code),
        (Exchange::Us, "DJI") => (&[100], "DJIA"),
        // Its NDX is the Composite, not the Nasdaq 100.
        (Exchange::Us, "IXIC") => (&[100], "NDX"),
        (_, code) if symbol.is_index() => (&[], code),
        (Exchange::HongKong, code) => (&[116], code),
        (Exchange::Us, code) => (&[105, 106, 107], code),
    };
    markets.iter().map(|market| format!("{market}.{}", code.replace('.', "_"))).collect()
}

pub(crate) fn target(symbols: &[Symbol]) -> String {
    let fields = |layout: Layout| layout.map(|field| format!("f{field}")).join(",");
    match &symbols.iter().flat_map(ids).collect::<Vec<_>>()[..] {
        [id] => format!("/api/qt/stock/get?secid={id}&fields=f57,f59,f164,{}", fields(SINGLE)),
        ids => {
            let (ids, fields) = (ids.join(","), fields(LIST));
            format!("/api/qt/ulist.np/get?fltt=2&secids={ids}&fields=f12,f13,{fields}")
        }
    }
}

/// Leaves out the symbols that it does not know. `None` when the reply is not in a layout we know.
pub(crate) fn read(symbols: &[Symbol], reply: &str) -> Option<Vec<Quote>> {
    let reply: Value = serde_json::from_str(reply).ok()?;
    let data = reply.get("data")?;
    if data.is_null() {
        return Some(Vec::new());
    }
    let Some(rows) = data["diff"].as_array() else {
        return Some(vec![single(symbols.first()?, data)?]);
    };
    let listed = |symbol: &Symbol| {
        let id =
            |row: &Value| format!("{}.{}", row["f13"], row["f12"].as_str().unwrap_or_default());
        let ids = ids(symbol);
        Some(quote(symbol, rows.iter().find(|row| ids.contains(&id(row)))?, LIST, 0))
    };
    symbols.iter().filter_map(listed).collect()
}

/// Here prices are whole numbers of ticks, and ratios are in hundredths.
fn single(symbol: &Symbol, row: &Value) -> Option<Quote> {
    let code = format!(".{}", row["f57"].as_str()?);
    ids(symbol).iter().find(|id| id.ends_with(&code))?;
    let a_share = symbol.market() == Market::Cn && is_company(symbol);
    let places = row["f59"].as_u64().filter(|places| *places < 7).or(a_share.then_some(2))?;
    let pe = number(&row["f164"]).filter(|pe| a_share && !pe.is_zero());
    let pe_ttm = pe.map(|pe| (pe / Decimal::ONE_HUNDRED).normalize());
    Some(Quote { pe_ttm, ..quote(symbol, row, SINGLE, places as u32)? })
}

fn quote(symbol: &Symbol, row: &Value, layout: Layout, places: u32) -> Option<Quote> {
    let [name, time, last, prev_close, open, high, low, volume, amount, float_cap, total_cap] =
        layout.map(|field| &row[format!("f{field}")]);
    let positive = |value| number(value).filter(|number| *number > Decimal::ZERO);
    let price = |value| Some((positive(value)? * Decimal::new(1, places)).normalize());
    let cap = |value| positive(value).filter(|_| is_company(symbol));
    let as_of = Timestamp::from_second(time.as_i64().filter(|second| *second > 0)?).ok()?;
    let volume = number(volume).and_then(|volume| volume.to_u64()).zip(lot(symbol));
    Some(row::settle(Quote {
        price: price(last),
        prev_close: price(prev_close),
        open: price(open),
        high: price(high),
        low: price(low),
        volume: volume.and_then(|(lots, shares)| lots.checked_mul(shares as u64)),
        amount: positive(amount).filter(|_| symbol.market() != Market::Us || !symbol.is_index()),
        float_cap: cap(float_cap),
        total_cap: cap(total_cap),
        ..Quote::new(symbol.clone(), row::name(name.as_str()?)?, as_of)
    }))
}

fn is_company(symbol: &Symbol) -> bool {
    matches!(symbol.board(), Board::Main | Board::ChiNext | Board::Star | Board::Beijing)
}

/// A missing one is `"-"`.
fn number(value: &Value) -> Option<Decimal> {
    row::number(&value.as_number()?.to_string())
}
