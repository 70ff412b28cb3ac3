//! `/tasks`.

use serde_json::Map;
use xclaw_agent::{Initiator, ToolContext, TurnRequest};
use xclaw_core::db::DbError;

use crate::App;

pub(super) const LIST: &str = "list_scheduled_tasks";
const USAGE: &str = "用法：/tasks 查看，/tasks all 连同已结束的；/tasks pause 编号 暂停，resume 恢复，run 立即运行，cancel 取消。";

pub(super) async fn run(app: &App, request: &TurnRequest, words: &str) -> Result<String, DbError> {
    let words = xclaw_finance::half_width(words).to_lowercase();
    let (verb, id) =
        words.split_at(words.find(|c: char| c.is_ascii_digit()).unwrap_or(words.len()));
    let (tool, name, value) = match (verb.trim(), id.parse::<u32>()) {
        ("" | "list" | "查看", _) if id.is_empty() => (LIST, "include_finished", false.into()),
        ("all" | "全部", _) if id.is_empty() => (LIST, "include_finished", true.into()),
        ("cancel" | "取消" | "删除", Ok(id)) => ("cancel_scheduled_task", "task_id", id.into()),
        ("pause" | "暂停", Ok(id)) => ("pause_scheduled_task", "task_id", id.into()),
        ("resume" | "恢复", Ok(id)) => ("resume_scheduled_task", "task_id", id.into()),
        ("run" | "运行", Ok(id)) => ("run_scheduled_task", "task_id", id.into()),
        _ => return Ok(USAGE.into()),
    };
    let mut context = ToolContext::of_turn(request, app.db().clone()).await?;
    context.initiator = Initiator::Person;
    Ok(app.registry().run(tool, Map::from_iter([(name.into(), value)]), &context).await?.text)
}
