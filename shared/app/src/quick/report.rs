//! `/report`.

use serde_json::{Map, Value};
use xclaw_agent::Ending;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_finance::half_width;

use crate::App;

pub(super) const TOOL: &str = "investment_report";
const USAGE: &str =
    "用法：/report 查看最近的投资报告，后面可加 history 或编号。要生成新的，请说：生成投资报告";

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<Ending, DbError> {
    match arguments(words) {
        Some(args) => super::ending_of(app, owner, TOOL, args).await,
        None => Ok(Ending::completed(USAGE)),
    }
}

fn arguments(words: &str) -> Option<Map<String, Value>> {
    let (action, id) = match half_width(words).to_lowercase().as_str() {
        "" | "latest" | "最新" => ("latest", None),
        "history" | "list" | "历史" | "记录" => ("history", None),
        id => ("latest", Some(id.parse::<u64>().ok()?)),
    };
    Some(Map::from_iter([("action".into(), action.into()), ("id".into(), id.into())]))
}
