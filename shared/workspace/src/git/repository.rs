//! Reading a repository with `git`, outside the sandbox, so with nothing that its settings could run.

use std::env;
use std::ffi::{OsStr, OsString};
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
pub(super) fn git(root: &Path, folder: &Path, protocols: &str) -> Command {
    let mut git = xclaw_process::command("git");
    git.env("PATH", search_path_outside(root, &env::var_os("PATH").unwrap_or_default()));
    git.current_dir(folder).env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
    git.env("GIT_ALLOW_PROTOCOL", protocols).env("GIT_NO_LAZY_FETCH", "1");
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("--no-pager");
    git
}

/// A command could have put a `git` of its own in a folder of the workspace, such as a venv's.
pub(super) fn search_path_outside(root: &Path, path: &OsStr) -> OsString {
    let is_outside = |folder: &PathBuf| {
        folder.is_absolute()
            && !folder.starts_with(root)
            && folder.canonicalize().is_ok_and(|real| !real.starts_with(root))
    };
    // An empty list would stand for the current folder.
    let kept = env::join_paths(env::split_paths(path).filter(is_outside)).ok();
    kept.filter(|kept| !kept.is_empty()).unwrap_or_else(|| "/usr/bin".into())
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
    root: PathBuf,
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
        let mut found = Self { top: top.into(), git_dir: top.join(".git"), root: root.into() };
        let git_dir = found.read(&["rev-parse", "--absolute-git-dir"]).await;
        found.git_dir = git_dir.map_err(|_| no_repository())?.into();
        match found.is_the_workspaces_own().await {
            true => Ok(found),
            false => Err(ToolError::new("这个仓库的历史存放在工作区之外，不能读取。")),
        }
    }

    /// A command can point a `.git` at any repository, but cannot make that one point back, as
    /// those of a linked worktree and of a submodule do.
    async fn is_the_workspaces_own(&self) -> bool {
        let real = |path: &str| self.git_dir.join(path.trim()).canonicalize().ok();
        let is_inside = |path: &str| real(path).is_some_and(|it| it.starts_with(&self.root));
        let content = |name| std::fs::read_to_string(self.git_dir.join(name)).ok();
        if is_inside(".") {
            let common = content("commondir").unwrap_or_else(|| ".".into());
            let objects = format!("{}/objects", common.trim());
            return is_inside(&common)
                && is_inside(&objects)
                && real(&format!("{objects}/info/alternates")).is_none();
        }
        let back = match content("gitdir") {
            Some(file) => Some(file.trim().trim_end_matches(".git").to_owned()),
            None => self.read(&["config", "--local", "core.worktree"]).await.ok(),
        };
        back.and_then(|back| real(&back)).is_some_and(|back| back == self.top)
    }

    pub(super) async fn at(workspace: &Workspace, folder: Option<&str>) -> Result<Self, ToolError> {
        let path = workspace.resolve(folder.unwrap_or_default())?;
        if !path.is_dir() {
            return Err(ToolError::new(format!("没有 {} 这个目录。", workspace.relative(&path))));
        }
        Self::around(workspace, &path).await
    }

    pub(super) async fn read(&self, args: &[&str]) -> Result<String, ToolError> {
        let mut git = git(&self.root, &self.top, "none");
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
