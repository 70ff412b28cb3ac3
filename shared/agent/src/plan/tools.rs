//! `todo_write` and `update_todo`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_core::db::Changes;
use xclaw_core::ports::Expect;
use xclaw_core::repo::sessions;

use super::{Plan, Status};
use crate::turn::Head;
use crate::{Effect, Output, Skill, Tool, ToolContext, ToolError};

/// The `planning` skill.
pub fn planning() -> Skill {
    Skill::new("planning").with(Write).with(Update)
}

/// 为多步任务列计划
#[derive(Deserialize, JsonSchema)]
struct WriteArgs {
    items: Vec<String>,
}

struct Write;

#[async_trait]
impl Tool for Write {
    type Args = WriteArgs;

    const NAME: &'static str = "todo_write";
    const EFFECT: Effect = Effect::Stored;
    const LISTED: bool = true;

    async fn run(&self, args: WriteArgs, context: &ToolContext) -> Result<Output, ToolError> {
        change(context, |plan| plan.rewritten(&args.items)).await
    }
}

/// 更新计划中一个步骤的进度
#[derive(Deserialize, JsonSchema)]
struct UpdateArgs {
    /// 步骤编号，从1开始
    id: usize,
    status: Status,
    /// 受阻的原因或简短的结果
    note: Option<String>,
}

struct Update;

#[async_trait]
impl Tool for Update {
    type Args = UpdateArgs;

    const NAME: &'static str = "update_todo";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: UpdateArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let note = args.note.unwrap_or_default();
        change(context, |plan| plan.updated(args.id, args.status, &note)).await
    }
}

/// A turn's driver stores the plan and shows it, as only the holder of the lease may write the head.
async fn change(
    context: &ToolContext,
    edit: impl FnOnce(&Plan) -> Result<Plan, ToolError>,
) -> Result<Output, ToolError> {
    if let Some(plan) = &context.plan {
        let plan = edit(plan)?;
        return Ok(Output::new("计划已更新。", json!(plan)).with_plan(plan));
    }
    let ToolContext { db, speaker, conversation, .. } = context;
    let mut changes = Changes::default();
    let (expect, mut head) = match Head::load(db, speaker, conversation).await? {
        Some(head) if head.value.claim.is_some() => {
            return Err(ToolError::new("这个对话正在处理一条消息，请等它结束后再修改计划。"));
        }
        Some(head) => (head.unchanged(), head.value),
        None => {
            let now = db.clock().now();
            let session = sessions::create(&mut changes, speaker, conversation, None, now);
            (Expect::Absent, Head::new(session))
        }
    };
    head.plan = edit(&head.plan)?;
    changes.put(Head::key(speaker, conversation), &head, expect);
    Ok(Output::new(head.plan.to_string(), json!(head.plan)).with_changes(changes))
}
