//! `read_file`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Risk, Tool, ToolContext, ToolError};
use xclaw_core::text;

use super::page;
use crate::Workspace;

const DOCUMENTS: [&str; 5] = ["pdf", "docx", "xls", "xlsx", "pptx"];
const DOCUMENT_BYTES: u64 = 20 << 20;
const LINE_CHARS: usize = 4000;

/// 读取工作区里的文件（源码、文本、PDF、Office），每行前加行号
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    path: String,
    /// 起始行，从 1 算起
    offset: Option<usize>,
    /// 最多读几行
    limit: Option<usize>,
}

pub(super) struct ReadFile(pub Workspace);

#[async_trait]
impl Tool for ReadFile {
    type Args = Args;

    const NAME: &'static str = "read_file";
    const EFFECT: Effect = Effect::ReadOnly;
    const RISK: Risk = Risk::Medium;
    const LISTED: bool = true;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let file = self.0.blocking(move |workspace| workspace.resolve(&args.path)).await?;
        let path = self.0.relative(&file);
        let extension = file.extension().unwrap_or_default();
        let whole = if DOCUMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            let bytes = self.0.blocking(move |it| it.read_bytes(&file, DOCUMENT_BYTES)).await?;
            xclaw_files::text_of(&path, bytes.into()).await?
        } else {
            self.0.blocking(move |workspace| workspace.read_text(&file)).await?
        };
        let (first, total) = (args.offset.unwrap_or(1).max(1), whole.lines().count());
        if first > total.max(1) {
            return Err(ToolError::new(format!("offset 超出范围：{path} 共 {total} 行。")));
        }
        let wanted = whole.lines().zip(1..).skip(first - 1);
        let lines = page::fitting(wanted.take(args.limit.unwrap_or(total).max(1)).map(numbered));
        let next = Some(first + lines.len()).filter(|next| *next <= total);
        let remark = match next {
            Some(next) => format!("\n[未完，共 {total} 行；用 offset={next} 继续读取]"),
            None if total == 0 => "[空文件]".into(),
            None => String::new(),
        };
        let text = lines.join("\n");
        let data = json!({
            "path": path, "text": text, "offset": first, "next_offset": next, "total_lines": total,
        });
        Ok(Output::new(text, data).with_remark(remark))
    }
}

fn numbered((line, number): (&str, usize)) -> String {
    match text::split_at_char(line, LINE_CHARS) {
        (whole, "") => format!("{number}\t{whole}"),
        (start, rest) => format!("{number}\t{start}…[本行另有 {} 个字符]", rest.chars().count()),
    }
}
