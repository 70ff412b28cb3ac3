//! `记住：…` and `/memory`.

use serde_json::{Map, Value};
use xclaw_agent::{Ending, TurnError, TurnRequest};
use xclaw_core::db::{Changes, DbError};
use xclaw_core::{OwnerId, text};
use xclaw_memory::{Book, NewMemory};

use crate::App;

const SHOWN_MEMORIES: usize = 30;
const SHOWN_NOTES_CHARS: usize = 1000;
const USAGE: &str = "“记住：内容”添加，/memory 关键词 查找，/memory forget 编号 删除。";

/// What follows `记住：` or `remember:`.
pub(super) fn dictated(message: &str) -> Option<&str> {
    let (word, fact) = message.trim().split_once([':', '：'])?;
    (word == "记住" || word.eq_ignore_ascii_case("remember")).then(|| fact.trim())
}

/// Saying a thing again makes it the newest, so a retry must not: the write lands with the reply.
pub(super) async fn remember(
    app: &App,
    request: &TurnRequest,
    fact: &str,
) -> Result<Ending, TurnError> {
    let (db, home) = (app.db(), &app.home(&request.owner).await?);
    let reply = || async move {
        let mut book = Book::load(db, home).await?;
        Ok(match book.add(NewMemory::new(fact, db.clock().now())) {
            Ok(_) => (Ending::completed(format!("已记住：{fact}")), book.into_changes(db).await?),
            Err(why) => (Ending::completed(format!("没有记住：{why}")), Changes::default()),
        })
    };
    app.0.engine.answer_with_changes(request, reply).await
}

pub(super) async fn run(app: &App, owner: &OwnerId, words: &str) -> Result<String, DbError> {
    if words.is_empty() || words.eq_ignore_ascii_case("list") {
        return Ok(overview(&Book::load(app.db(), &app.home(owner).await?).await?));
    }
    let lower = words.to_lowercase();
    let forget =
        ["forget", "delete", "忘记", "删除"].iter().find_map(|verb| lower.strip_prefix(verb));
    let (tool, name, value): (_, _, Value) = match forget {
        None => (
            "semantic_memory_search",
            "query",
            words.strip_prefix("search ").unwrap_or(words).into(),
        ),
        Some(id) => match id.trim().trim_start_matches('#').parse::<u64>() {
            Ok(id) => ("memory_forget", "id", id.into()),
            Err(_) => return Ok(format!("用法：{USAGE}")),
        },
    };
    if let Some(why) = app.why_off(tool) {
        return Ok(why);
    }
    Ok(app.run_tool(owner.clone(), tool, Map::from_iter([(name.into(), value)])).await?.text)
}

fn overview(book: &Book) -> String {
    let mut lines = Vec::new();
    if !book.notes().trim().is_empty() {
        lines.push(format!("笔记：\n{}\n", text::abridge(book.notes().trim(), SHOWN_NOTES_CHARS)));
    }
    lines.push(match book.memories().len() {
        0 => "还没有记忆。".into(),
        count @ ..=SHOWN_MEMORIES => format!("共 {count} 条记忆，新的在前："),
        count => format!("共 {count} 条记忆，最新的 {SHOWN_MEMORIES} 条是："),
    });
    let shown = book.memories().take(SHOWN_MEMORIES);
    lines.extend(shown.map(|memory| format!("- {}{}", memory.label(), memory.content)));
    format!("{}\n\n{USAGE}", lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_word_directly_before_a_colon_dictates() {
        assert_eq!(dictated(" 记住：止损价:180\n别忘了 "), Some("止损价:180\n别忘了"));
        assert_eq!(dictated("REMEMBER: no leverage"), Some("no leverage"));
        for sentence in ["记住了吗：止损价", "请记住：止损价", "remember this: x", "记住"]
        {
            assert_eq!(dictated(sentence), None, "{sentence}");
        }
    }
}
