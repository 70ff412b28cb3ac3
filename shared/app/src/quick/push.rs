//! `/push`, which keeps a target's key from the model and out of the history.

use serde_json::{Map, Value};
use xclaw_core::db::DbError;
use xclaw_core::{OwnerId, id};

use crate::App;

pub(super) const TOOL: &str = "push_target";

/// What the turn's record holds in place of the command. A retry can still be told from another command.
pub(super) fn for_the_record(words: &str) -> String {
    format!("/push {}", id::digest(&[words]))
}

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<String, DbError> {
    let mut words = words.split_whitespace();
    let verb = words.next().unwrap_or("list").to_lowercase();
    let action = match (verb.as_str(), words.clone().count()) {
        ("list" | "查看", 0) => "list",
        ("add" | "添加", 2 | 3) => "add",
        ("test" | "测试", 1) => "test",
        ("remove" | "rm" | "del" | "移除" | "删除", 1) => "remove",
        _ => return Ok(include_str!("../../templates/push_usage.md").trim_end().into()),
    };
    let args =
        ["action", "name", "url", "secret"].into_iter().zip([action].into_iter().chain(words));
    let args: Map<_, _> = args.map(|(name, word)| (name.into(), Value::from(word))).collect();
    Ok(app.run_tool(owner.clone(), TOOL, args).await?.text)
}
