//! `read_more`: the rest of a tool result that was too long to show at once.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use xclaw_core::limits::TOOL_RESULT_CHARS;

use super::{Effect, Output, Tool, ToolContext, ToolError};
use crate::machine::Entry;
use crate::notices;
use crate::turn::{Shelf, TurnId};

/// 继续读取被截断的工具结果
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 截断提示中给出的编号
    result: String,
    /// 从第几个字符开始
    offset: usize,
}

pub(super) struct ReadMore;

#[async_trait]
impl Tool for ReadMore {
    type Args = Args;

    const NAME: &'static str = "read_more";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let gone = || ToolError::new("找不到这个结果，它可能已过期；请重新调用原来的工具。");
        let (turn, step) = args.result.split_once(':').ok_or_else(gone)?;
        let (turn, step) = TurnId::parse(turn).zip(step.parse().ok()).ok_or_else(gone)?;
        let shelf = Shelf::new(&context.db, context.speaker.principal(), &turn);
        let (record, step) = tokio::try_join!(shelf.record(), shelf.step(step))?;
        match (record, step) {
            (Some(record), Some(Entry::Returned { outcome, .. }))
                if record.value.request.owner == context.speaker =>
            {
                let length = outcome.text.chars().count();
                if args.offset >= length {
                    return Err(ToolError::new(format!(
                        "offset 超出范围：这个结果共 {length} 个字符。"
                    )));
                }
                let (shown, note) = notices::page(
                    &outcome.text,
                    args.offset,
                    TOOL_RESULT_CHARS,
                    Some(&args.result),
                );
                let untrusted = args.offset < outcome.untrusted_chars;
                Ok(Output::new(shown, Value::Null).untrusted(untrusted).with_remark(note))
            }
            _ => Err(gone()),
        }
    }
}
