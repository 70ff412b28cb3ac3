//! Yahoo's chart: 32-bit floats, already divided by later splits.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use jiff::civil::Date;
use serde_json::{Value, json};

use super::days::{Row, SPLIT_DAY, rows, zone};
use super::securities::{Kind, Security, all};
use super::{Asked, utf8};

fn key(it: &Security) -> Option<String> {
    Some(match (it.exchange, it.code) {
        ("us", "INX") => "^GSPC".into(),
        ("hk" | "us", code) if it.kind == Kind::Index => format!("^{code}"),
        ("hk", code) => format!("{:04}.HK", code.parse::<u32>().ok()?),
        ("us", code) => code.replace('.', "-"),
        _ => return None,
    })
}

pub(super) fn answer(asked: &Asked) -> Option<Response> {
    asked.parameter("interval").filter(|interval| interval == "1d")?;
    let name = asked.rest.split_once('?')?.0.replace("%5E", "^").replace("%3D", "=");
    let chart = match all().find(|it| key(it).as_ref() == Some(&name)) {
        Some(it) => chart(&it, asked)?,
        None if name == "USDCNY=X" => json!({
            "meta": {"symbol": "CNY=X", "exchangeTimezoneName": "Europe/London",
                "regularMarketTime": asked.time.as_second(), "regularMarketPrice": 7.01},
            "timestamp": [asked.time.as_second() - 86_400],
            "indicators": {"quote": [{"close": [7.0]}]},
        }),
        None => {
            let error = json!({"chart": {"result": null, "error": {"code": "Not Found"}}});
            return Some((StatusCode::NOT_FOUND, error.to_string()).into_response());
        }
    };
    utf8(json!({"chart": {"result": [chart], "error": null}}))
}

fn chart(it: &Security, asked: &Asked) -> Option<Value> {
    let at = |date: Date, hour| date.at(hour, 30, 0, 0).in_tz(zone(it)).unwrap().timestamp();
    let mut days = rows(it, asked.time);
    match asked.parameter("period1") {
        Some(from) => days.retain(|day| at(day.date, 9).as_second() >= from.parse().unwrap()),
        None => days = days.split_off(days.len() - 5),
    }
    let column = |value: &dyn Fn(&Row) -> f64| -> Value {
        days.iter().map(|day| f64::from(value(day) as f32)).collect()
    };
    let [open, close, high, low] = [0, 1, 2, 3].map(|at| column(&|day| day.prices[at] / day.split));
    let split = json!({"date": at(SPLIT_DAY, 9).as_second(), "numerator": 3, "denominator": 1});
    let splits = days[0].split > 1.0 && asked.parameter("events")?.contains("split");
    let (last, day) = (days.last()?, it.day()?);
    Some(json!({
        "meta": {
            "symbol": key(it), "shortName": it.name, "exchangeTimezoneName": zone(it),
            "currency": if it.exchange == "us" { "USD" } else { "HKD" },
            "regularMarketTime": asked.time.min(at(last.date, 16)).as_second(),
            "regularMarketPrice": it.price, "regularMarketDayHigh": day.high,
            "regularMarketDayLow": day.low, "regularMarketVolume": day.shares as u64,
            "chartPreviousClose": days[0].prices[0],
        },
        "timestamp": days.iter().map(|day| at(day.date, 9).as_second()).collect::<Value>(),
        "events": if splits { json!({"splits": {"1": split}}) } else { json!({}) },
        "indicators": {
            "quote": [{"open": open, "high": high, "low": low, "close": close,
                "volume": days.iter().map(|day| (day.shares * day.split) as u64).collect::<Value>()}],
            "adjclose": [{"adjclose": column(&|day| day.prices[1] * day.factor)}],
        },
    }))
}
