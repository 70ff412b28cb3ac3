//! Unified diffs, and `generate_diff`.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use similar::{ChangeTag, TextDiff};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};

use super::encoding::with_line_ends_of;
use super::page;
use crate::Workspace;

/// After this the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Diff {
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    /// Each side is a name and its text. The names are there even when nothing differs.
    pub(super) fn between((old_name, old): (&str, &str), (new_name, new): (&str, &str)) -> Self {
        let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
        let count = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
        let text = format!("--- {old_name}\n+++ {new_name}\n{}", diff.unified_diff());
        Self { text, added: count(ChangeTag::Insert), removed: count(ChangeTag::Delete) }
    }
}

/// 生成 unified diff（补丁）：比较两个文件，或一个文件与拟改成的内容；不修改文件
#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    path: String,
    /// 另一个文件；与 content 二选一
    other: Option<String>,
    /// 拟改成的全文
    content: Option<String>,
}

pub(super) struct GenerateDiff(pub Workspace);

#[async_trait]
impl Tool for GenerateDiff {
    type Args = Args;

    const NAME: &'static str = "generate_diff";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        self.0.blocking(move |workspace| compare(workspace, args)).await
    }
}

fn compare(workspace: &Workspace, args: Args) -> Result<Output, ToolError> {
    let read = |path: &str| {
        let file = workspace.resolve(path)?;
        Ok::<_, ToolError>((workspace.relative(&file), workspace.read_text(&file)?))
    };
    let (old_name, old) = read(&args.path)?;
    let (new_name, new) = match (args.other, args.content) {
        (Some(other), None) => read(&other)?,
        (None, Some(content)) => (old_name.clone(), with_line_ends_of(&old, &content)),
        _ => return Err(ToolError::new("other 和 content 必须给出一个，且只能给一个。")),
    };
    let Diff { text, added, removed } =
        Diff::between((&format!("a/{old_name}"), &old), (&format!("b/{new_name}"), &new));
    let shown = page::fitting(text.split_inclusive('\n').map(String::from)).concat();
    let truncated = shown.len() < text.len();
    let cut = if truncated { "；diff 太长，以上只是开头" } else { "" };
    let data = json!({"diff": shown, "added": added, "removed": removed, "truncated": truncated});
    Ok(Output::new(shown, data).with_remark(format!("[增加 {added} 行，删除 {removed} 行{cut}]")))
}
