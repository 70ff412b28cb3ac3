//! `git_blame` and `git_show_commit`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::repo::space::is_sensitive;

use super::repository::Repository;
use crate::Workspace;

const BLAMED_LINES: u32 = 200;

/// 查看文件每一行最后由哪个提交、谁修改（git blame），不含未提交的改动
#[derive(Deserialize, JsonSchema)]
pub(super) struct BlameArgs {
    path: String,
    start_line: Option<u32>,
    /// 默认到起始行之后200行
    end_line: Option<u32>,
    /// 默认HEAD
    revision: Option<String>,
}

pub(super) struct Blame(pub Workspace);

#[async_trait]
impl Tool for Blame {
    type Args = BlameArgs;

    const NAME: &'static str = "git_blame";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: BlameArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let path = self.0.resolve(&args.path)?;
        let repository = Repository::around(&self.0, &path).await?;
        // Blaming the working copy would run the repository's filters.
        let commit = repository.commit(args.revision.as_deref().unwrap_or("HEAD")).await?;
        let first = args.start_line.unwrap_or(1).max(1);
        let last = args.end_line.unwrap_or(first.saturating_add(BLAMED_LINES - 1));
        if last < first {
            return Err(ToolError::new("end_line 不能小于 start_line。"));
        }
        let file = path.strip_prefix(&repository.top).unwrap_or(&path).to_string_lossy();
        let lines = format!("-L{first},{last}");
        let options = ["blame", "--no-textconv", "--ignore-revs-file=", "--date=short", &lines];
        let mut text = repository.read(&[&options[..], &[&commit, "--", &file]].concat()).await?;
        if text.contains('\0') {
            return Err(ToolError::new(format!("{file} 是二进制文件。")));
        }
        if args.end_line.is_none() && text.lines().count() >= BLAMED_LINES as usize {
            text += &format!("\n（只显示到第 {last} 行，可用 start_line 继续）");
        }
        Ok(Output::new(text, json!({ "path": self.0.relative(&path), "commit": commit })))
    }
}

/// 查看一个git提交的说明、改动的文件和diff
#[derive(Deserialize, JsonSchema)]
pub(super) struct ShowArgs {
    /// 提交、分支或标签，默认HEAD
    revision: Option<String>,
    /// 仓库所在目录，默认工作区
    repo: Option<String>,
}

pub(super) struct ShowCommit(pub Workspace);

#[async_trait]
impl Tool for ShowCommit {
    type Args = ShowArgs;

    const NAME: &'static str = "git_show_commit";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: ShowArgs, _: &ToolContext) -> Result<Output, ToolError> {
        let repository = Repository::at(&self.0, args.repo.as_deref()).await?;
        let commit = repository.commit(args.revision.as_deref().unwrap_or("HEAD")).await?;
        let show = ["show", "--no-textconv", "--no-ext-diff", "--no-renames", "--first-parent"];
        let show = [&show[..], &["--submodule=short", &commit]].concat();
        let names = [&show[..], &["--format=", "--name-only", "-z", "--"]].concat();
        let names = repository.read(&names).await?;
        // A list that was cut short does not end with a whole name, and may lack a secret's.
        let whole = names.is_empty() || names.ends_with('\0');
        let (hidden, files): (Vec<_>, Vec<_>) = (names.split('\0').filter(|name| !name.is_empty()))
            .partition(|name| {
                name.split('/').any(is_sensitive) || self.0.is_private(&repository.top.join(name))
            });
        let excluded: Vec<_> =
            hidden.iter().map(|name| format!(":(exclude,literal){name}")).collect();
        let patch = if whole { "--patch" } else { "--no-patch" };
        let mut command =
            [&show[..], &["--format=fuller", "--sparse", "--stat", patch, "--"]].concat();
        command.extend(excluded.iter().map(String::as_str));
        let mut text = repository.read(&command).await?;
        if !hidden.is_empty() {
            text += &format!("\n（敏感文件的改动没有显示：{}）", hidden.join("、"));
        }
        if !whole {
            text += "\n（改动的文件太多，没有显示 diff）";
        }
        Ok(Output::new(text, json!({ "commit": commit, "files": whole.then_some(files) })))
    }
}
