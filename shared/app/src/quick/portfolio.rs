//! `/portfolio`.

use serde_json::{Map, Value};
use xclaw_agent::Ending;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_finance::half_width;

use crate::App;

pub(super) const TOOL: &str = "portfolio_manage";
const USAGE: &str = "用法：/portfolio 查看持仓，后面可加 pnl（含已清仓）、history [页码] 或 export。\
                     记账请直接说，如：我以 1500 元买了 100 股茅台";

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<Ending, DbError> {
    let Some(args) = arguments(words) else { return Ok(Ending::completed(USAGE)) };
    super::ending_of(app, owner, TOOL, args).await
}

/// Only reads: a quick command has no journal, so a redelivered one would book twice.
fn arguments(words: &str) -> Option<Map<String, Value>> {
    let words = half_width(words).to_lowercase();
    let (action, page) = match words.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["view" | "持仓"] => ("view", None),
        ["pnl" | "盈亏"] => ("pnl", None),
        ["export" | "导出"] => ("export", None),
        ["history" | "记录"] => ("history", None),
        ["history" | "记录", page] => ("history", Some(page.parse::<u32>().ok()?)),
        _ => return None,
    };
    Some(Map::from_iter([("action".into(), action.into()), ("page".into(), page.into())]))
}
