//! Eastmoney's two layouts of quotes.

use axum::response::Response;
use serde_json::{Value, json};

use super::securities::{Kind, Security, all};
use super::{Asked, utf8};

pub(super) fn id(it: &Security) -> String {
    match (it.exchange, it.code) {
        ("sh", code) => format!("1.{code}"),
        ("sz" | "bj", code) => format!("0.{code}"),
        ("us", "INX") => "100.SPX".into(),
        ("us", "IXIC") => "100.NDX".into(),
        (_, code) if it.kind == Kind::Index => format!("100.{code}"),
        ("hk", code) => format!("116.{code}"),
        ("us", code @ "AAPL") => format!("105.{code}"),
        (_, code) => format!("106.{}", code.replace('.', "_")),
    }
}

pub(super) fn lot(it: &Security) -> f64 {
    if ["hk", "us"].contains(&it.exchange) { 1.0 } else { 100.0 }
}

/// Price, previous close, open, high, low, volume and amount, under the names in `fields`.
fn figures(it: &Security, fields: [&str; 7], scale: impl Fn(f64) -> Value) -> Value {
    let mut values = [(); 7].map(|()| json!("-"));
    if let Some(day) = it.day() {
        let [price, open, high, low] = [it.price, day.open, day.high, day.low].map(&scale);
        let (volume, amount) = (json!((day.shares / lot(it)) as u64), json!(day.amount.round()));
        values = [price, Value::Null, open, high, low, volume, amount];
    }
    values[1] = scale(it.prev_close);
    fields.into_iter().zip(values).collect()
}

/// Only the fields that were asked for.
fn pick(asked: &Asked, mut row: Value, more: Value) -> Value {
    let fields = asked.parameter("fields").unwrap_or_default();
    let object = row.as_object_mut().unwrap();
    object.extend(more.as_object().unwrap().clone());
    object.retain(|name, _| fields.split(',').any(|field| field == name));
    row
}

pub(super) fn single(asked: &Asked) -> Option<Response> {
    let secid = asked.parameter("secid")?;
    let row = all().find(|it| id(it) == secid).map(|it| {
        let places = if lot(&it) == 1.0 || it.prev_close < 5.0 { 3 } else { 2 };
        let scale = |price: f64| match asked.parameter("fltt").as_deref() {
            Some("2") => json!(price),
            _ => json!((price * 10f64.powi(places)).round() as i64),
        };
        let row = figures(&it, ["f43", "f60", "f46", "f44", "f45", "f47", "f48"], scale);
        let (code, time) = (secid.split_once('.').unwrap().1, asked.time.as_second());
        pick(asked, row, json!({"f57": code, "f58": it.name, "f59": places, "f86": time}))
    });
    utf8(json!({"rc": 0, "data": row}))
}

pub(super) fn list(asked: &Asked) -> Option<Response> {
    asked.parameter("fltt").filter(|scaled| scaled == "2")?;
    let row = |secid: &str| {
        let (it, (market, code)) = (all().find(|it| id(it) == secid)?, secid.split_once('.')?);
        let row = figures(&it, ["f2", "f18", "f17", "f15", "f16", "f5", "f6"], Value::from);
        let (market, time) = (market.parse::<u8>().ok()?, asked.time.as_second());
        Some(pick(asked, row, json!({"f12": code, "f13": market, "f14": it.name, "f124": time})))
    };
    let rows: Vec<_> = asked.parameter("secids")?.rsplit(',').filter_map(row).collect();
    utf8(json!({"rc": 0, "data": (!rows.is_empty()).then(|| json!({"diff": rows}))}))
}
