//! Searching memories and past conversations.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError, conversations};
use xclaw_core::repo::sessions::Role;
use xclaw_core::text;
use xclaw_memory::{Book, Query, minute};

use super::row;

const USUAL_MATCHES: usize = 5;
const SEARCHED_CHARS: usize = 8000;
const EXCERPT_CHARS: usize = 300;

/// 搜索、查找、回忆用户以前让记住的记忆
#[derive(Deserialize, JsonSchema)]
pub(super) struct MemoryArgs {
    /// 关键词
    query: String,
    /// 条数，默认5
    #[schemars(range(min = 1, max = 20))]
    top_k: Option<usize>,
}

pub(super) struct Memories;

#[async_trait]
impl Tool for Memories {
    type Args = MemoryArgs;

    const NAME: &'static str = "semantic_memory_search";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: MemoryArgs, context: &ToolContext) -> Result<Output, ToolError> {
        let book = Book::load(&context.db, &context.owner).await?;
        let found = book.search(checked(&args.query)?);
        let (mut text, mut rows) = (String::from("找到相关记忆："), Vec::new());
        for (score, memory) in found.into_iter().take(args.top_k.unwrap_or(USUAL_MATCHES)) {
            text += &format!("\n({score:.2}) {}{}", memory.label(), memory.content);
            let mut row = row(memory);
            row["score"] = ((score * 1000.0).round() / 1000.0).into();
            rows.push(row);
        }
        if rows.is_empty() {
            text = "没有找到相关记忆。查找按字面匹配，可以换个说法再试。".into();
        }
        Ok(Output::new(text, json!({"memories": rows})))
    }
}

/// 搜索、查找以前的对话和历史聊天记录：之前聊过、说过什么
#[derive(Deserialize, JsonSchema)]
pub(super) struct ConversationArgs {
    /// 关键词
    query: String,
    /// 条数，默认5
    #[schemars(range(min = 1, max = 20))]
    top_k: Option<usize>,
}

pub(super) struct Conversations;

#[async_trait]
impl Tool for Conversations {
    type Args = ConversationArgs;

    const NAME: &'static str = "conversation_search";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(
        &self,
        args: ConversationArgs,
        context: &ToolContext,
    ) -> Result<Output, ToolError> {
        let query = Query::new(checked(&args.query)?);
        let messages = conversations::recent_messages(&context.db, &context.speaker).await?;
        let texts: Vec<_> =
            messages.iter().map(|it| text::split_at_char(&it.content, SEARCHED_CHARS).0).collect();
        let found = query.rank(texts.iter().map(|text| [*text]));
        let (mut lines, mut rows) = (String::new(), Vec::new());
        for (_, place) in found.into_iter().take(args.top_k.unwrap_or(USUAL_MATCHES)) {
            let (message, excerpt) = (&messages[place], excerpt(texts[place], &query));
            let who = if message.role == Role::User { "用户" } else { "助手" };
            lines += &format!("\n[{}] {who}：{excerpt}", minute(message.created_at));
            let at = format!("{:.0}", message.created_at);
            rows.push(json!({"role": message.role, "content": excerpt, "created_at": at}));
        }
        let searched = messages.len();
        let text = match rows.len() {
            0 => format!("在最近的 {searched} 条消息里没有找到。"),
            _ => format!(
                "在最近的 {searched} 条消息里找到（其中的数字是当时的，不是最新行情）：{lines}"
            ),
        };
        Ok(Output::new(text, json!({"messages": rows, "searched": searched})))
    }
}

fn checked(query: &str) -> Result<&str, ToolError> {
    match query.trim() {
        "" => Err(ToolError::new("query 不能为空，请给出关键词。")),
        query => Ok(query),
    }
}

/// Whole clauses from the sentence that matches best, so that no figure is cut in two.
fn excerpt(message: &str, query: &Query) -> String {
    let sentences: Vec<_> = message.split_inclusive(['。', '！', '？', '\n']).collect();
    let best = query.rank(sentences.iter().map(|it| [*it])).first().map_or(0, |(_, place)| *place);
    let start = if message.chars().count() > EXCERPT_CHARS { best } else { 0 };
    let from_there = sentences[start..].concat();
    let (mut shown, rest) = text::split_at_char(&from_there, EXCERPT_CHARS);
    if !rest.is_empty() {
        shown = shown.rsplit_once(['。', '，', '；', '\n', ' ']).map_or(shown, |(whole, _)| whole);
    }
    let mark = |left_out: bool| if left_out { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), shown.trim().replace('\n', " "), mark(!rest.is_empty()))
}
