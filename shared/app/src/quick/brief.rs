//! `/brief`.

use serde_json::{Map, Value};
use xclaw_agent::{ToolContext, TurnRequest};
use xclaw_core::db::DbError;

use crate::App;

pub(super) const TOOL: &str = "market_push";

pub(super) async fn run(app: &App, request: &TurnRequest, words: &str) -> Result<String, DbError> {
    let Some(args) = arguments(words) else {
        return Ok(include_str!("../../templates/brief_usage.md").trim_end().into());
    };
    let mut context = ToolContext::of(request.owner.clone(), app.db().clone()).await?;
    context.conversation = request.conversation.clone();
    Ok(app.registry().run(TOOL, args, &context).await?.text)
}

/// The words may come in any order, but none may be given twice or go unused.
fn arguments(words: &str) -> Option<Map<String, Value>> {
    let mut args = Map::new();
    for word in words.split_whitespace() {
        let (name, value) = match word.to_lowercase().as_str() {
            "report" | "报告" => ("report", "yes"),
            "noreport" | "不要报告" => ("report", "no"),
            "on" | "subscribe" | "订阅" => ("action", "subscribe"),
            "off" | "unsubscribe" | "退订" | "取消" => ("action", "unsubscribe"),
            "now" | "preview" | "预览" => ("action", "preview"),
            "list" | "查看" => ("action", "list"),
            "cn" | "a股" => ("market", "CN"),
            "hk" | "港股" => ("market", "HK"),
            "us" | "美股" => ("market", "US"),
            "open" | "盘前" => ("kind", "open"),
            "close" | "收盘" | "盘后" => ("kind", "close"),
            _ => ("target", word.strip_prefix(['@', '＠']).filter(|name| !name.is_empty())?),
        };
        let value = if name == "report" { Value::from(value == "yes") } else { value.into() };
        if args.insert(name.into(), value).is_some() {
            return None;
        }
    }
    let used: &[&str] = match args.entry("action").or_insert("list".into()).as_str()? {
        "subscribe" => &["market", "kind", "target", "report"],
        "unsubscribe" => &["market", "kind"],
        "preview" => &["market"],
        _ => &[],
    };
    args.keys().all(|name| name == "action" || used.contains(&name.as_str())).then_some(args)
}
