//! What the research templates do to figures. An unknown figure stays `none` through each.

use jiff::Timestamp;
use minijinja::{Environment, State, Value};
use rust_decimal::Decimal;
use xclaw_finance::Market;
use xclaw_market::Source;

use crate::figures::{large, padded, price, signed};

pub(crate) fn add_filters(templates: &mut Environment) {
    templates.add_filter("figure", |value: Value| number(&value).map(price));
    templates.add_filter("percent", |value: Value| number(&value).map(|it| price(it) + "%"));
    templates.add_filter("change", |value: Value| number(&value).map(|it| signed(it) + "%"));
    // Statistics are published to one place, and a second would claim more than is known.
    templates.add_filter("statistic", |value: Value, unit: &str| {
        number(&value).map(|it| padded(it, 1) + unit)
    });
    templates.add_filter("money", |state: &State, value: Value, currency: Value| {
        number(&value)
            .map(|it| format!("{} {}", price(it), unit(state, &currency)).trim().to_owned())
    });
    templates.add_filter("large_money", |state: &State, value: Value, currency: Value| {
        number(&value).map(|it| (large(it) + unit(state, &currency)).trim().to_owned())
    });
    templates.add_filter("beijing_time", beijing_time);
    templates.add_filter("source_name", source_name);
    templates.add_filter("origin", origin);
    templates.add_filter("known", known);
}

fn number(value: &Value) -> Option<Decimal> {
    value.to_string().parse().ok()
}

fn unit<'a>(state: &State, currency: &'a Value) -> &'a str {
    let abroad = state.lookup("market").is_some_and(|it| matches!(it.as_str(), Some("HK" | "US")));
    match currency.as_str().unwrap_or_default() {
        "CNY" if abroad => "元人民币",
        "CNY" => "元",
        "HKD" => "港元",
        "USD" => "美元",
        code => code,
    }
}

fn beijing_time(time: &str) -> Option<String> {
    let time: Timestamp = time.parse().ok()?;
    Some(Market::Cn.minute_at(time))
}

fn source_name(id: &str) -> Option<&'static str> {
    serde_json::from_value(id.into()).ok().map(Source::name)
}

/// Where and when a part was fetched.
fn origin(part: Value) -> Option<String> {
    let source = source_name(part.get_attr("source").ok()?.as_str()?)?;
    let time = part.get_attr("fetched_at").ok()?.as_str().and_then(beijing_time);
    let time = time.map(|time| format!("，北京时间 {time} 获取")).unwrap_or_default();
    Some(format!("来源：{source}{time}"))
}

/// Of `[label, value, label, value, …]`, the values that are known, each after its label.
fn known(list: Vec<Value>) -> String {
    let pairs = list.as_chunks().0.iter().filter(|[_, value]| !value.is_none());
    let pairs = pairs.map(|[label, value]| format!("{label} {value}").trim().to_owned());
    pairs.collect::<Vec<_>>().join("，")
}
