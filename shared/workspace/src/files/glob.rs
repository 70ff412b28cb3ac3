//! Patterns of paths, and `glob`.

use std::path::Path;

use async_trait::async_trait;
use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};

use super::page;
use crate::Workspace;

/// Matches a path from the root or from the folder searched. Without a `/`, it matches a name.
pub(super) struct Pattern<'a> {
    matcher: GlobMatcher,
    bases: [&'a Path; 2],
}

impl<'a> Pattern<'a> {
    pub(super) fn new(given: &str, root: &'a Path, from: &'a Path) -> Result<Self, ToolError> {
        let below = given.strip_prefix(&format!("{}/", root.display())).unwrap_or(given);
        if below.starts_with('/') || below.split('/').any(|part| part == "..") {
            return Err(ToolError::new("glob 模式只能匹配工作区里的路径。"));
        }
        let anywhere = if given.contains('/') { "" } else { "**/" };
        let pattern = format!("{anywhere}{}", below.trim_start_matches("./"));
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let glob = glob.map_err(|why| ToolError::new(format!("glob 模式有误：{}", why.kind())))?;
        Ok(Self { matcher: glob.compile_matcher(), bases: [from, root] })
    }

    pub(super) fn matches(&self, file: &Path) -> bool {
        let mut paths = self.bases.iter().filter_map(|base| file.strip_prefix(base).ok());
        paths.any(|path| self.matcher.is_match(path))
    }
}

/// 按名称或路径模式查找工作区里的文件
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// 如 *.rs、src/**/*.{ts,tsx}
    pattern: String,
    /// 只找这个目录
    path: Option<String>,
}

pub(super) struct Glob(pub Workspace);

#[async_trait]
impl Tool for Glob {
    type Args = Args;

    const NAME: &'static str = "glob";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        self.0.blocking(move |workspace| find(workspace, &args)).await
    }
}

fn find(workspace: &Workspace, args: &Args) -> Result<Output, ToolError> {
    let from = workspace.existing(args.path.as_deref())?;
    let pattern = Pattern::new(&args.pattern, workspace.root(), &from)?;
    let entries = workspace.walk(&from).build().flatten();
    let mut files: Vec<_> = entries
        .filter(|it| it.file_type().is_some_and(|it| it.is_file()) && pattern.matches(it.path()))
        .map(|entry| workspace.relative(entry.path()))
        .collect();
    files.sort_unstable();
    let (total, files) = (files.len(), page::fitting(files));
    let output = Output::new(files.join("\n"), json!({"files": files, "total": total}));
    Ok(output.with_remark(page::tally(files.len(), total, "个文件")))
}
