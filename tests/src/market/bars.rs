//! Bars in each vendor's layout, units and way of adjusting.

use axum::response::Response;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::days::{Row, rows};
use super::eastmoney_quotes::{id, lot};
use super::securities::{Kind, Security, all};
use super::{Asked, utf8};

/// `adjust` is 0, 1 or 2 for none, forward or backward.
fn additive(rows: &[Row], adjust: usize) -> Vec<Row> {
    let backward = |row: &Row| row.less_dividends().map(|it| (it + rows[0].paid) * rows[0].split);
    let prices = |row: &Row| [row.prices, row.less_dividends(), backward(row)][adjust];
    rows.iter().map(|row| Row { prices: prices(row), ..*row }).collect()
}

fn merge(days: &[Row]) -> Row {
    let last = days[days.len() - 1];
    let high = days.iter().map(|day| day.prices[2]).fold(f64::MIN, f64::max);
    let low = days.iter().map(|day| day.prices[3]).fold(f64::MAX, f64::min);
    Row {
        prices: [days[0].prices[0], last.prices[1], high, low],
        shares: days.iter().map(|day| day.shares).sum(),
        amount: days.iter().map(|day| day.amount).sum(),
        ..last
    }
}

fn newest(rows: &[Row], count: usize) -> &[Row] {
    &rows[rows.len().saturating_sub(count)..]
}

fn tencent_key(it: &Security) -> String {
    match (it.exchange, it.kind) {
        ("us", Kind::Index) => format!("us.{}", it.code),
        ("us", _) => format!("us{}.OQ", it.code),
        (exchange, _) => format!("{exchange}{}", it.code),
    }
}

pub(super) fn tencent(asked: &Asked) -> Option<Response> {
    let param = asked.parameter("param")?;
    let [key, period, "", end, count, adjust] = param.split(',').collect::<Vec<_>>()[..] else {
        return None;
    };
    let Some(it) = all().find(|it| tencent_key(it) == key) else {
        return utf8(json!({"code": 0, "msg": "", "data": {key: {"day": []}}}));
    };
    let path = match (it.exchange, adjust) {
        ("hk", "") => "kline/kline?",
        ("hk", _) => "hkfqkline/get?",
        ("us", _) => "usfqkline/get?",
        _ => "newfqkline/get?",
    };
    asked.rest.strip_prefix(path)?;
    let mut days = rows(&it, asked.time);
    let adjust = if days[0].factor == 1.0 { "" } else { adjust };
    days = additive(&days, ["", "qfq", "hfq"].iter().position(|it| *it == adjust)?);
    days.retain(|day| end.parse().ok().is_none_or(|end: Date| day.date <= end));
    let together = |a: &Row, b: &Row| match period {
        "week" => a.date.iso_week_date().week() == b.date.iso_week_date().week(),
        "month" => a.date.month() == b.date.month(),
        _ => false,
    };
    let bars: Vec<_> = days.chunk_by(together).map(merge).collect();
    let count = Some(count.parse().ok()?).filter(|count| *count <= 800).unwrap_or(640);
    let mainland = !["hk", "us"].contains(&it.exchange);
    let lot = if mainland && !it.code.starts_with("688") { 100.0 } else { 1.0 };
    let row = |bar: &Row| {
        let mut row = vec![json!(bar.date)];
        row.extend(bar.prices.map(|price| json!(format!("{price:.3}"))));
        row.push(json!(format!("{:.2}", bar.shares / lot)));
        if mainland {
            row.extend([json!({}), json!("0.50"), json!(format!("{:.2}", bar.amount / 1e4))]);
        }
        row
    };
    let bars: Value = newest(&bars, count).iter().map(row).collect();
    utf8(json!({"code": 0, "msg": "", "data": {key: {format!("{adjust}{period}"): bars}}}))
}

fn mainland(key: &str) -> Option<Security> {
    all().find(|it| !["hk", "us"].contains(&it.exchange) && tencent_key(it) == key)
}

pub(super) fn sina(asked: &Asked) -> Option<Response> {
    asked.parameter("scale").filter(|minutes| minutes == "240")?;
    let Some(it) = mainland(&asked.parameter("symbol")?) else { return utf8("null") };
    let row = |day: &Row| {
        let [open, close, high, low] = day.prices.map(|price| format!("{price:.3}"));
        json!({"day": day.date, "open": open, "high": high, "low": low, "close": close,
            "volume": day.shares.to_string()})
    };
    let count = asked.parameter("datalen")?.parse().ok()?;
    utf8(newest(&rows(&it, asked.time), count).iter().map(row).collect::<Value>())
}

pub(super) fn sina_factors(asked: &Asked) -> Option<Response> {
    let (key, file) = asked.rest.strip_suffix(".js")?.split_once('/')?;
    let mut days = rows(&mainland(key).filter(|it| it.exchange != "bj")?, asked.time);
    days.dedup_by_key(|day| day.factor);
    let step = |day: &Row| {
        let factor = if file == "hfq" { day.factor / days[0].factor } else { 1.0 / day.factor };
        json!({"d": day.date, "f": format!("{factor:.16}")})
    };
    let data = json!({"total": days.len(), "data": days.iter().rev().map(step).collect::<Value>()});
    utf8(format!("var {key}{file}={data}\n/* {{synthetic}} */"))
}

pub(super) fn eastmoney(asked: &Asked) -> Option<Response> {
    asked.parameter("klt").filter(|period| period == "101")?;
    let secid = asked.parameter("secid")?;
    let Some(it) = all().find(|it| id(it) == secid) else {
        return utf8(json!({"rc": 100, "data": null}));
    };
    let days = additive(&rows(&it, asked.time), asked.parameter("fqt")?.parse().ok()?);
    let row = |day: &Row| {
        let prices = day.prices.map(|price| format!("{price:.3}")).join(",");
        format!("{},{prices},{},{:.2}", day.date, day.shares / lot(&it), day.amount)
    };
    let lines: Value =
        newest(&days, asked.parameter("lmt")?.parse().ok()?).iter().map(row).collect();
    utf8(json!({"rc": 0, "data": {"code": secid.split_once('.')?.1, "klines": lines}}))
}
