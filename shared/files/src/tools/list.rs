//! `list_files`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};

use super::space;

/// 列出用户的文件：上传的附件，以及写入或生成的文件
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 只列出这个目录
    path: Option<String>,
}

pub(super) struct ListFiles;

#[async_trait]
impl Tool for ListFiles {
    type Args = Args;

    const NAME: &'static str = "list_files";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let folder = match args.path.as_deref().map(str::trim) {
            None | Some("" | "." | "./" | "/") => String::new(),
            Some(folder) => format!("{}/", super::guarded(folder)?),
        };
        let mut files = space::list(context).await?;
        files.retain(|file| format!("{}/", file.path).starts_with(&folder));
        let mut lines = vec![format!("共 {} 个文件。", files.len())];
        lines.extend(
            files
                .iter()
                .map(|it| format!("- {}（{} 字节，{}）", it.path, it.bytes, it.modified_at)),
        );
        Ok(Output::new(lines.join("\n"), json!({"files": files})))
    }
}
