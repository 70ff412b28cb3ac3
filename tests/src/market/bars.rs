//! Bars in each vendor's layout, units and way of adjusting.

use axum::response::Response;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::days::{Row, rows};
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
