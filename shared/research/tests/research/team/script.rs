//! A model that plays each analyst.

use serde_json::{Value, json};
use xclaw_testkit::model::Seen;

/// Whose request it is.
pub(crate) fn role(seen: &Seen) -> &'static str {
    let roles = ["技术面", "情报", "风控", "策略", "决策", "组合", "独立"];
    roles.into_iter().find(|role| seen.system.starts_with(&format!("你是{role}"))).unwrap()
}

/// A sound result that favours buying 贵州茅台 at about 1234.56.
pub(crate) fn sound(seen: &Seen) -> Value {
    let name = seen.messages[0].text.lines().next().unwrap().trim_start_matches("证券名称：");
    json!({
        "subject": name, "action": "buy", "confidence": 70, "summary": format!("{}的结论", role(seen)),
        "points": [{"date": "2026-03-02", "text": "均线向上"}], "level": "low", "veto": false,
        "for_holders": "继续持有", "for_others": "回踩 1230 元买入", "entry": 1230.004, "stop": 1180, "target": 1350,
        "overturn": ["收盘跌破 1180 元"], "checklist": ["成交量不萎缩"], "max_position_pct": 15,
    })
}
