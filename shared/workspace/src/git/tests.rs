//! The tools on a real repository, whose eighth commit of twelve plants a fault.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_agent::{Approver, AutoApprove, Registry, ToolContext, ToolOutcome};
use xclaw_core::db::Db;
use xclaw_core::settings::Sources;
use xclaw_core::{Principal, Settings, SystemClock};

use crate::Workspace;

const TEST: &str = "grep -q fine state.txt";

struct Rig {
    home: TempDir,
    repository: PathBuf,
    commits: Vec<String>,
    approver: Option<Arc<dyn Approver>>,
}

impl Rig {
    /// With the repository in `folder` of the workspace.
    fn new(folder: &str) -> Self {
        let home = TempDir::new().unwrap();
        let repository = home.path().join("work").join(folder);
        fs::create_dir_all(&repository).unwrap();
        let mut rig =
            Self { home, repository, commits: Vec::new(), approver: Some(Arc::new(AutoApprove)) };
        rig.git(&["init", "--quiet", "--initial-branch=main"]);
        for step in 0..12 {
            rig.commit(
                "state.txt",
                &format!("{}\n{step}\n", if step < 7 { "fine" } else { "broken" }),
            );
        }
        rig
    }

    fn git(&self, args: &[&str]) -> String {
        let mut git = std::process::Command::new("git");
        git.current_dir(&self.repository).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output =
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args);
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&mut self, file: &str, content: &str) {
        fs::write(self.repository.join(file), content).unwrap();
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", &format!("step {}", self.commits.len())]);
        self.commits.push(self.git(&["rev-parse", "HEAD"]));
    }

    async fn run(&self, tool: &str, args: Value) -> ToolOutcome {
        let settings = Settings::read(&Sources::default()).unwrap();
        let workspace = Workspace::open(&self.home.path().join("work"), &settings).unwrap();
        let ports =
            xclaw_local::open(&self.home.path().join("data"), Arc::new(SystemClock)).unwrap();
        let db = Db::new(ports.store, ports.blobs, Arc::new(SystemClock));
        let context = ToolContext::new(Principal::administrator().owner("me").unwrap(), db);
        let registry = Registry::new(vec![workspace.skill(self.approver.clone())], &[]);
        registry.run(tool, serde_json::from_value(args).unwrap(), &context).await.unwrap()
    }

    async fn refuses(&self, tool: &str, args: Value, why: &str) {
        let outcome = self.run(tool, args).await;
        assert!(!outcome.ok && outcome.text.contains(why), "{tool}: {}", outcome.text);
        assert_eq!(self.git(&["branch", "--show-current"]), "main");
        assert!(!self.repository.join(".git/BISECT_START").exists());
    }
}

#[tokio::test]
async fn bisect_finds_the_planted_commit_by_itself_and_puts_things_back() {
    for folder in ["", "it's here"] {
        let rig = Rig::new(folder);
        let args = json!({ "good": rig.commits[0], "command": TEST, "repo": folder });
        let found = rig.run("git_bisect_start", args).await;
        assert_eq!(found.data["first_bad"], rig.commits[7], "{}", found.text);
        assert_eq!(rig.git(&["branch", "--show-current"]), "main");
    }
}

#[tokio::test]
async fn bisect_finds_it_step_by_step_with_the_test_runner() {
    let rig = Rig::new("");
    let mut state = rig.run("git_bisect_start", json!({ "good": "HEAD~11" })).await;
    while let Some(commit) = state.data["current"].as_str() {
        let passed =
            rig.run("test_runner", json!({ "command": TEST })).await.data["passed"] == true;
        let args = json!({ "commit": commit, "verdict": if passed { "good" } else { "bad" } });
        state = rig.run("git_bisect_step", args).await;
    }
    assert_eq!(state.data["first_bad"], rig.commits[7], "{}", state.text);
    assert!(rig.run("git_bisect_reset", json!({})).await.ok);
    rig.refuses("git_bisect_reset", json!({}), "没有正在进行").await;
}

#[tokio::test]
async fn what_cannot_be_done_is_named_and_changes_nothing() {
    let mut rig = Rig::new("");
    let start = |good: &str, command: &str| json!({ "good": good, "command": command });
    for (tool, args, why) in [
        ("git_bisect_start", start("--output=x", TEST), "像是命令行选项"),
        ("git_bisect_start", start("HEAD", TEST), "必须是 bad 之前"),
        ("git_bisect_start", start("HEAD~11", "false"), "在 good 提交上"),
        ("git_bisect_start", start("HEAD~11", "true"), "在 bad 提交上"),
        ("git_bisect_start", start("HEAD~11", "no-such-program"), "无法运行"),
        ("git_show_commit", json!({ "revision": "--output=x" }), "像是命令行选项"),
        ("git_show_commit", json!({ "revision": "HEAD:state.txt" }), "没有 HEAD:state.txt"),
        ("git_blame", json!({ "path": "state.txt", "revision": "-L1" }), "像是命令行选项"),
        ("git_blame", json!({ "path": "../data" }), "不能使用路径"),
        ("git_clone", json!({ "url": "--upload-pack=x" }), "只能克隆"),
        ("test_runner", json!({}), "请用 command"),
    ] {
        rig.refuses(tool, args, why).await;
    }
    fs::write(rig.repository.join("state.txt"), "mine").unwrap();
    rig.refuses("git_bisect_start", start("HEAD~11", TEST), "未提交的改动").await;
    rig.approver = None;
    rig.refuses("test_runner", json!({ "command": "touch ran" }), "没有人可以确认").await;
    assert_eq!(rig.git(&["status", "--porcelain"]), "M state.txt");
    Rig::new("inner").refuses("git_show_commit", json!({}), "不在工作区内的 git 仓库里").await;
}

#[tokio::test]
async fn history_is_read_without_secrets_or_the_repositorys_own_programs() {
    let mut rig = Rig::new("inner");
    fs::write(rig.repository.join(".env"), "KEY=synthetic-canary").unwrap();
    rig.commit(".gitattributes", "* diff=own\n");
    rig.git(&["config", "diff.own.textconv", "touch ran; cat"]);

    let shown = rig.run("git_show_commit", json!({ "repo": "inner" })).await;
    assert!(
        shown.text.contains("+* diff=own") && shown.text.contains("没有显示：.env"),
        "{}",
        shown.text
    );
    assert!(!shown.text.contains("synthetic-canary"));
    let blamed = rig.run("git_blame", json!({ "path": "inner/state.txt", "end_line": 1 })).await;
    assert!(blamed.text.starts_with(rig.commits[7].get(..7).unwrap()), "{}", blamed.text);
    assert!(!rig.repository.join("ran").exists());

    let clone = json!({ "url": "inner", "path": "copy" });
    assert!(rig.run("git_clone", clone.clone()).await.ok);
    assert_eq!(
        rig.run("git_show_commit", json!({ "repo": "copy" })).await.data["commit"],
        rig.commits[12]
    );
    rig.refuses("git_clone", clone, "已存在").await;
}

#[tokio::test]
async fn a_repository_outside_is_read_only_through_its_own_worktree() {
    let rig = Rig::new("../outside");
    let (work, outside) = (rig.home.path().join("work"), rig.repository.join(".git"));
    fs::create_dir_all(&work).unwrap();
    fs::write(work.join(".git"), format!("gitdir: {}", outside.display())).unwrap();
    rig.refuses("git_show_commit", json!({}), "工作区之外").await;

    fs::remove_file(work.join(".git")).unwrap();
    rig.git(&["worktree", "add", "--quiet", "--detach", "../work"]);
    assert_eq!(rig.run("git_show_commit", json!({})).await.data["commit"], rig.commits[11]);

    rig.git(&["init", "--quiet", "../work/inner"]);
    fs::write(work.join("inner/.git/commondir"), outside.to_str().unwrap()).unwrap();
    rig.refuses("git_show_commit", json!({ "repo": "inner" }), "工作区之外").await;
}

#[test]
fn git_is_not_looked_for_in_the_workspace() {
    let folder = TempDir::new().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let path = format!("{}:.:/bin", root.display());
    assert_eq!(super::repository::search_path_outside(&root, path.as_ref()), "/bin");
}
