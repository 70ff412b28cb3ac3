//! `write_file`.

use async_trait::async_trait;
use bytes::Bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Risk, Tool, ToolContext, ToolError};

use super::space;
use crate::document;

const NOT_TEXT: [&str; 10] =
    ["pdf", "doc", "docx", "xls", "xlsx", "ppt", "pptx", "png", "jpg", "jpeg"];

/// 写入、保存或追加文本文件（txt、md、csv、json 等），文件会作为附件发给用户
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 相对路径，如 notes/plan.md
    path: String,
    content: String,
    /// 追加到末尾；默认覆盖
    append: Option<bool>,
}

pub(super) struct WriteFile;

#[async_trait]
impl Tool for WriteFile {
    type Args = Args;

    const NAME: &'static str = "write_file";
    const EFFECT: Effect = Effect::Stored;
    const RISK: Risk = Risk::Medium;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let (path, append) = (super::guarded(&args.path)?, args.append.unwrap_or(false));
        if NOT_TEXT.contains(&&*document::extension(path.name())) {
            return Err(ToolError::new("没有写入：只能写文本文件，请改用 .md、.csv 或 .txt。"));
        }
        let (chars, verb) = (args.content.chars().count(), if append { "追加" } else { "写入" });
        let data = json!({"path": path.as_str(), "chars": chars, "appended": append});
        let output = Output::new(format!("已向 {path} {verb} {chars} 个字符。"), data);
        let edit = |old: Option<Bytes>| {
            let old = old.filter(|_| append).unwrap_or_default();
            // UTF-8 after GBK or UTF-16 would spoil the file, so all of it becomes UTF-8.
            let start = document::plain(&old)
                .ok_or_else(|| ToolError::new(format!("没有追加：{path} 不是文本文件。")))?;
            // Excel needs the mark, once a file is no longer in the encoding that it assumes.
            let mark = if start.as_bytes() == &old[..] { "" } else { "\u{feff}" };
            Ok(Bytes::from(format!("{mark}{start}{}", args.content)))
        };
        space::write(&path, edit, output, context).await
    }
}
