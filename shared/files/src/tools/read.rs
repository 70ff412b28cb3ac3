//! `read_file`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Risk, Tool, ToolContext, ToolError};
use xclaw_core::limits::TOOL_RESULT_CHARS;
use xclaw_core::text;

use super::space;
use crate::text_of;

/// Leaves room for the note at its end, so that a page is never cut again.
const PAGE_CHARS: usize = TOOL_RESULT_CHARS - 1000;

/// 读取用户的附件或文件（文本、PDF、Office）
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    path: String,
    offset: Option<usize>,
}

pub(super) struct ReadFile;

#[async_trait]
impl Tool for ReadFile {
    type Args = Args;

    const NAME: &'static str = "read_file";
    const EFFECT: Effect = Effect::ReadOnly;
    const RISK: Risk = Risk::Medium;
    const LISTED: bool = true;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let (path, offset) = (super::guarded(&args.path)?, args.offset.unwrap_or(0));
        let Some(content) = space::read(&path, context).await? else {
            let files = space::list(context).await?;
            let advice = text::nearest(path.as_str(), files.iter().map(|file| &*file.path))
                .map_or("这里还没有任何文件，请用户先上传。".into(), |nearest| {
                    format!("最接近的是 {nearest}；list_files 可以列出全部。")
                });
            return Err(ToolError::new(format!("没有文件 {path}。{advice}")));
        };
        let whole = text_of(path.name(), content).await?;
        let total = whole.chars().count();
        if offset > 0 && offset >= total {
            return Err(ToolError::new(format!("offset 超出范围：{path} 共 {total} 个字符。")));
        }
        let page = page(&whole, offset);
        let next = Some(offset + page.chars().count()).filter(|next| *next < total);
        let remark = match next {
            Some(next) => format!("\n[未完，共 {total} 个字符；用 offset={next} 继续读取]"),
            None if total == 0 => "[空文件]".into(),
            None => String::new(),
        };
        let data = json!({
            "path": path.as_str(), "text": page, "offset": offset, "next_offset": next, "total_chars": total,
        });
        Ok(Output::new(page, data).with_remark(remark))
    }
}

/// It ends with a whole line where it can, so that no row or figure is cut in two.
fn page(whole: &str, offset: usize) -> &str {
    let (page, beyond) = text::split_at_char(text::split_at_char(whole, offset).1, PAGE_CHARS);
    match page.rfind('\n') {
        Some(end) if !beyond.is_empty() && end > page.len() / 2 => page.split_at(end + 1).0,
        _ => page,
    }
}
