//! Adding, listing, editing and forgetting memories.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_memory::{Book, Edit, NewMemory};

use super::{lines, refused, row};

/// 长期记住用户的一条偏好或事实
#[derive(Deserialize, JsonSchema)]
pub(super) struct AddArgs {
    content: String,
    category: Option<String>,
    /// 0到1，默认0.8
    confidence: Option<f64>,
}

pub(super) struct Add;

#[async_trait]
impl Tool for Add {
    type Args = AddArgs;

    const NAME: &'static str = "structured_memory_update";
    const EFFECT: Effect = Effect::Stored;
    const LISTED: bool = true;

    async fn run(&self, args: AddArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let mut book = Book::load(&context.db, &context.owner).await?;
        let new = NewMemory {
            category: args.category,
            confidence: args.confidence.unwrap_or(NewMemory::CONFIDENCE),
            ..NewMemory::new(&args.content, context.db.clock().now())
        };
        let added = book.add(new).map_err(refused)?;
        let mut text = format!("已记忆（id={}）：{}", added.id, args.content.trim());
        if added.merged {
            text += "\n与已有的记忆相同，已合并。";
        }
        let older: Vec<_> =
            book.memories().filter(|it| it.superseded_by == Some(added.id)).collect();
        if !older.is_empty() {
            text += &format!(
                "\n以它为准，较早的说法保留备查：{}",
                lines(older.iter().copied().take(3))
            );
        }
        let ids: Vec<_> = older.iter().map(|memory| memory.id).collect();
        let data = json!({"id": added.id, "merged": added.merged, "supersedes": ids});
        Ok(Output::new(text, data).with_changes(book.into_changes(&context.db).await?))
    }
}

/// 列出、查看记住的全部记忆
#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadArgs {}

pub(super) struct Read;

#[async_trait]
impl Tool for Read {
    type Args = ReadArgs;

    const NAME: &'static str = "structured_memory_read";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, _: ReadArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let book = Book::load(&context.db, &context.owner).await?;
        let text = match book.memories().len() {
            0 => "还没有记忆。".into(),
            count => format!("共 {count} 条记忆，新的在前：{}", lines(book.memories())),
        };
        Ok(Output::new(text, json!({"memories": book.memories().map(row).collect::<Vec<_>>()})))
    }
}

/// 按编号修改、更正一条记忆
#[derive(Deserialize, JsonSchema)]
pub(super) struct ChangeArgs {
    id: u64,
    content: Option<String>,
    category: Option<String>,
    /// 0到1
    confidence: Option<f64>,
}

pub(super) struct Change;

#[async_trait]
impl Tool for Change {
    type Args = ChangeArgs;

    const NAME: &'static str = "memory_edit";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: ChangeArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let ChangeArgs { id, content, category, confidence } = args;
        if content.is_none() && category.is_none() && confidence.is_none() {
            return Err(ToolError::new("请给出要修改的 content、category 或 confidence。"));
        }
        let mut book = Book::load(&context.db, &context.owner).await?;
        let edit = Edit { content, category, confidence };
        book.edit(id, edit, context.db.clock().now()).map_err(refused)?;
        let text = format!("已修改：{}", lines(book.get(id)));
        let data = json!({"memory": book.get(id).map(row)});
        Ok(Output::new(text, data).with_changes(book.into_changes(&context.db).await?))
    }
}

/// 按编号删除、忘记、忘掉一条记忆
#[derive(Deserialize, JsonSchema)]
pub(super) struct ForgetArgs {
    id: u64,
}

pub(super) struct Forget;

#[async_trait]
impl Tool for Forget {
    type Args = ForgetArgs;

    const NAME: &'static str = "memory_forget";
    const EFFECT: Effect = Effect::Stored;

    async fn run(&self, args: ForgetArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let mut book = Book::load(&context.db, &context.owner).await?;
        let gone = book.forget(args.id).map_err(refused)?;
        let ids: Vec<_> = gone.iter().map(|memory| memory.id).collect();
        let output = Output::new(format!("已删除：{}", lines(&gone)), json!({"forgotten": ids}));
        Ok(output.with_changes(book.into_changes(&context.db).await?))
    }
}
