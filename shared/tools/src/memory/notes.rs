//! The owner's notes.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_memory::Book;

use super::refused;

/// 读取用户的笔记（文件记忆 AGENTS.md）
#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadArgs {}

pub(super) struct Read;

#[async_trait]
impl Tool for Read {
    type Args = ReadArgs;

    const NAME: &'static str = "read_memory";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: ReadArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let book = Book::load(&context.db, &context.owner).await?;
        let text = if book.notes().trim().is_empty() { "还没有笔记。" } else { book.notes() };
        Ok(Output::new(text, json!({"content": book.notes()})))
    }
}

/// 写入用户的笔记（文件记忆 AGENTS.md）。整篇替换，请先用 read_memory 读取
#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteArgs {
    /// Markdown 全文；留空则清空
    content: String,
}

pub(super) struct Write;

#[async_trait]
impl Tool for Write {
    type Args = WriteArgs;

    const NAME: &'static str = "write_memory";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: WriteArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let mut book = Book::load(&context.db, &context.owner).await?;
        book.set_notes(&args.content).map_err(refused)?;
        let chars = args.content.chars().count();
        let output = Output::new(format!("笔记已保存，共 {chars} 字。"), json!({"chars": chars}));
        Ok(output.with_changes(book.into_changes(&context.db).await?))
    }
}
