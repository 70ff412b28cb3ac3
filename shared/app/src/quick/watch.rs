//! `/watch`.

use serde_json::Map;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;

use crate::App;

pub(super) const TOOL: &str = "watchlist_manage";
const MOST_SYMBOLS: usize = 10;

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<String, DbError> {
    let words = words.split(|c: char| c.is_whitespace() || ",，、;；:：".contains(c));
    let mut words = words.filter(|word| !word.is_empty());
    let verb = words.next().unwrap_or("list").to_lowercase();
    let symbols: Vec<_> = words.collect();
    let (action, symbols) = match (verb.as_str(), symbols.len()) {
        ("list" | "查看", 0) => ("list", vec![""]),
        ("add" | "添加" | "加入", 1..=MOST_SYMBOLS) => ("add", symbols),
        ("remove" | "rm" | "del" | "移除" | "删除", 1..=MOST_SYMBOLS) => ("remove", symbols),
        _ => {
            return Ok(format!(
                "用法：/watch 查看，/watch add 名称或代码 添加，/watch remove 名称或代码 移除；一次最多 {MOST_SYMBOLS} 只。"
            ));
        }
    };
    let mut texts = Vec::new();
    for symbol in symbols {
        let args =
            Map::from_iter([("action".into(), action.into()), ("symbol".into(), symbol.into())]);
        texts.push(app.run_tool(owner.clone(), TOOL, args).await?.text);
    }
    Ok(texts.join("\n"))
}
