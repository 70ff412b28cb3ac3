//! `list_files`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};

use super::page;
use crate::Workspace;

/// 列出工作区里一个目录下的文件和子目录
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 默认是根目录
    path: Option<String>,
}

pub(super) struct ListFiles(pub Workspace);

#[async_trait]
impl Tool for ListFiles {
    type Args = Args;

    const NAME: &'static str = "list_files";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        self.0.blocking(move |workspace| list(workspace, &args)).await
    }
}

fn list(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let from = workspace.existing(args.path.as_deref())?;
    let walk = workspace.walk(&from).max_depth(Some(1)).sort_by_file_name(Ord::cmp).build();
    let entries = walk.flatten().filter(|entry| entry.depth() > 0 || !from.is_dir());
    let described = entries.filter_map(|entry| {
        let (path, facts) = (workspace.relative(entry.path()), entry.metadata().ok()?);
        let (line, kind, bytes) = match facts.len() {
            _ if facts.is_dir() => (format!("{path}/"), "folder", None),
            _ if facts.is_symlink() => (format!("{path}（链接）"), "link", None),
            bytes => (format!("{path}（{bytes} 字节）"), "file", Some(bytes)),
        };
        Some((line, json!({"path": path, "kind": kind, "bytes": bytes})))
    });
    let (lines, mut files): (Vec<String>, Vec<Value>) = described.unzip();
    let (total, lines) = (files.len(), page::fitting(lines));
    files.truncate(lines.len());
    let output = Output::new(lines.join("\n"), json!({"files": files, "total": total}));
    Ok(output.with_remark(page::tally(lines.len(), total, "项")))
}
