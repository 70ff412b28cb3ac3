//! `/alert`.

use serde_json::{Number, Value, json};
use xclaw_agent::{Initiator, ToolContext, TurnRequest};
use xclaw_core::db::DbError;
use xclaw_finance::half_width;

use crate::App;

pub(super) const TOOL: &str = "price_alert";
/// Where one word starts with another, the longer comes first.
const CONDITIONS: [(&str, &[&str]); 9] = [
    ("below_cost", &["below_cost", "亏损", "成本", "cost"]),
    ("above", &["above", "涨到", "突破", "高于", ">=", ">"]),
    ("below", &["below", "跌到", "跌破", "低于", "<=", "<"]),
    ("limit_up", &["limit_up", "涨停"]),
    ("limit_down", &["limit_down", "跌停"]),
    ("change", &["change", "涨跌幅", "涨跌"]),
    ("rise", &["rise", "涨幅", "涨"]),
    ("fall", &["fall", "跌幅", "跌"]),
    ("volume", &["volume", "放量", "量比"]),
];

pub(super) async fn run(app: &App, request: &TurnRequest, words: &str) -> Result<String, DbError> {
    let Some(Value::Object(args)) = read(words) else {
        return Ok(include_str!("../../templates/alert_usage.md").trim_end().into());
    };
    let mut context = ToolContext::of_turn(request, app.db().clone()).await?;
    context.initiator = Initiator::Person;
    Ok(app.registry().run(TOOL, args, &context).await?.text)
}

fn read(words: &str) -> Option<Value> {
    let words: Vec<_> = words.split_whitespace().map(half_width).collect();
    let first = words.first().map_or("list", |word| word.as_ref());
    let rest = words.get(1..).unwrap_or_default().concat().to_lowercase();
    match first.to_lowercase().as_str() {
        "list" | "查看" if rest.is_empty() => return Some(json!({"action": "list"})),
        "cancel" | "remove" | "取消" | "删除" => {
            let id: u32 = rest.trim_start_matches('#').parse().ok()?;
            return Some(json!({"action": "cancel", "id": id}));
        }
        _ => {}
    }
    // Two numbers must not run together into one.
    if words.iter().skip(1).filter(|word| word.contains(|c: char| c.is_ascii_digit())).count() > 1 {
        return None;
    }
    let (condition, value) = CONDITIONS.iter().find_map(|(condition, names)| {
        Some((*condition, names.iter().find_map(|name| rest.strip_prefix(name))?))
    })?;
    let mut args = json!({"action": "create", "symbol": first, "condition": condition});
    if !value.is_empty() {
        let unit = match condition {
            "above" | "below" => '元',
            "volume" => '倍',
            _ => '%',
        };
        args["value"] = value.trim_end_matches(unit).parse::<Number>().ok()?.into();
    }
    Some(args)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alert_is_read_as_people_type_it() {
        for (words, condition, value) in [
            ("茅台 ＞１３００．５", "above", json!(1300.5)),
            ("茅台　跌破 1200元", "below", json!(1200)),
            ("茅台 涨跌 5%", "change", json!(5)),
            ("茅台 below_cost 8", "below_cost", json!(8)),
            ("茅台 跌停", "limit_down", Value::Null),
        ] {
            let args = read(words).unwrap();
            assert_eq!((&args["condition"], &args["value"]), (&json!(condition), &value));
        }
        for words in ["茅台", "茅台 跌破 5%", "茅台 涨 5元", "茅台 > 12 00", "cancel", "cancel x"]
        {
            assert_eq!(read(words), None, "{words}");
        }
    }
}
