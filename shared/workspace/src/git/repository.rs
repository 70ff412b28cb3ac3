//! Reading a repository with `git`, outside the sandbox, so with nothing that its settings could run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;
use xclaw_agent::ToolError;
use xclaw_core::text;
use xclaw_process::{Finished, Limits};

use crate::Workspace;

const LIMITS: Limits = Limits { time: Duration::from_secs(50), output_bytes: 256 * 1024 };
const SETTINGS: [&str; 6] = [
    "color.ui=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "log.showSignature=false",
    "mailmap.file=",
];

/// `git`, able to reach other repositories only by `protocols`.
pub(super) fn git(folder: &Path, protocols: &str) -> Command {
    let mut git = xclaw_process::command("git");
    git.current_dir(folder).env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
    git.env("GIT_ALLOW_PROTOCOL", protocols).env("GIT_NO_LAZY_FETCH", "1");
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("--no-pager");
    git
}

pub(super) async fn finish(git: &mut Command, time: Duration) -> Result<Finished, ToolError> {
    let finished = xclaw_process::run(git, &[], Limits { time, ..LIMITS }).await;
    finished.map_err(|why| ToolError::new(format!("git 无法启动（{why}），请确认已安装。")))
}

/// What `git` printed, if it succeeded.
pub(super) fn printed(finished: &Finished) -> Result<String, ToolError> {
    let output = String::from_utf8_lossy(&finished.stdout.bytes);
    match finished.status {
        None => Err(ToolError::new("git 超时，已被终止。")),
        Some(status) if !status.success() => {
            Err(ToolError::new(format!("git 失败：{}", super::last_words(finished, 1000))))
        }
        Some(_) if finished.stdout.cut => Ok(format!("{output}\n（输出太长，其余已省略）")),
        Some(_) => Ok(output.trim_end().to_owned()),
    }
}

pub(super) struct Repository {
    pub top: PathBuf,
    git_dir: PathBuf,
}

impl Repository {
    /// The one that holds the resolved `path`. It must begin within the workspace.
    pub(super) async fn around(workspace: &Workspace, path: &Path) -> Result<Self, ToolError> {
        let root = workspace.root();
        let mut folders = path.ancestors().take_while(|folder| folder.starts_with(root));
        let no_repository = || {
            let name = Some(workspace.relative(path)).filter(|name| !name.is_empty());
            ToolError::new(format!(
                "{} 不在工作区内的 git 仓库里。",
                name.as_deref().unwrap_or(".")
            ))
        };
        let top = folders.find(|folder| folder.join(".git").exists()).ok_or_else(no_repository)?;
        let mut found = Self { top: top.to_owned(), git_dir: top.join(".git") };
        let git_dir = found.read(&["rev-parse", "--absolute-git-dir"]).await;
        found.git_dir = git_dir.map_err(|_| no_repository())?.into();
        // The workspace itself may be a linked worktree, but nothing in it may point elsewhere.
        match top == root || found.git_dir.canonicalize().is_ok_and(|it| it.starts_with(root)) {
            true => Ok(found),
            false => Err(no_repository()),
        }
    }

    pub(super) async fn at(workspace: &Workspace, folder: Option<&str>) -> Result<Self, ToolError> {
        let path = workspace.resolve(folder.unwrap_or_default())?;
        if !path.is_dir() {
            return Err(ToolError::new(format!("没有 {} 这个目录。", workspace.relative(&path))));
        }
        Self::around(workspace, &path).await
    }

    pub(super) async fn read(&self, args: &[&str]) -> Result<String, ToolError> {
        let mut git = git(&self.top, "none");
        git.env("GIT_DIR", &self.git_dir).args(args);
        printed(&finish(&mut git, LIMITS.time).await?)
    }

    /// The full id of the commit that `revision` names.
    pub(super) async fn commit(&self, revision: &str) -> Result<String, ToolError> {
        let (revision, shown) = (revision.trim(), text::abridge(revision, 80));
        if revision.starts_with('-') {
            return Err(ToolError::new(format!(
                "版本 {shown} 以 - 开头，像是命令行选项，没有执行。"
            )));
        }
        let peeled = format!("{revision}^{{commit}}");
        let id = self.read(&["rev-parse", "--verify", "--end-of-options", &peeled]).await.ok();
        id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .ok_or_else(|| ToolError::new(format!("仓库里没有 {shown} 这个提交。")))
    }

    /// A commit's short id, date, author and subject.
    pub(super) async fn describe(&self, commit: &str) -> Result<String, ToolError> {
        self.read(&["log", "-1", "--date=short", "--format=%h %ad %an: %s", commit, "--"]).await
    }

    pub(super) fn is_bisecting(&self) -> bool {
        self.git_dir.join("BISECT_START").exists()
    }
}
