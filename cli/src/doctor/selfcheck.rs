//! Trying the loop, the tools and the sandbox on scratch folders, with no key.

use std::fs;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;
use xclaw_agent::AutoApprove;
use xclaw_app::{Config, rehearsal};
use xclaw_core::settings::Sources;
use xclaw_core::{OwnerId, Settings, SystemClock, id};
use xclaw_shell::Shell;
use xclaw_workspace::Workspace;

use super::{Grade, Report};
use crate::args::web_owner;

const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn run(report: &mut Report) -> Result<()> {
    let scratch = match Scratch::new() {
        Ok(scratch) => scratch,
        Err(error) => return report.add(Grade::Fail, "loop", &format!("{error:#}")),
    };
    let mut add = |subject, outcome: Result<&str>| match outcome {
        Ok(finding) => report.add(Grade::Ok, subject, finding),
        Err(error) => report.add(Grade::Fail, subject, &format!("{error:#}")),
    };
    match scratch.rehearse().await {
        Ok(results) => {
            add("loop", Ok("a scripted model called three tools, got their results and answered"))?;
            add("workspace", scratch.check_tools(&results))?;
        }
        Err(error) => add("loop", Err(error))?,
    }
    let shell = scratch.workspace.shell();
    match shell.unconfined().await {
        None => add("sandbox", scratch.check_sandbox(shell).await),
        Some(why) => {
            report.add(Grade::Warn, "sandbox", &format!("{why}; every command needs confirming"))
        }
    }
}

/// A workspace, with a file beside it that nothing may reach.
struct Scratch {
    folder: tempfile::TempDir,
    /// The defaults, so that the user's budgets and limits do not decide the outcome.
    settings: Settings,
    workspace: Workspace,
    secret: String,
}

impl Scratch {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a scratch folder")?;
        let (root, secret) = (folder.path().join("workspace"), format!("{:016x}", id::unique()));
        fs::create_dir(&root)?;
        fs::write(folder.path().join("beside.txt"), &secret)?;
        let settings = Config::read(&Sources::default())?.settings;
        Ok(Self { workspace: Workspace::open(&root, &settings)?, folder, settings, secret })
    }

    fn inside(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.workspace.root().join(name)).ok()
    }

    /// The text of each result that the model got.
    async fn rehearse(&self) -> Result<[String; 3]> {
        let ports = xclaw_local::open(&self.folder.path().join("data"), Arc::new(SystemClock))?;
        let owner = web_owner(OwnerId::DEFAULT_CHAT_ID, &self.settings)?;
        let skill = self.workspace.skill(Some(Arc::new(AutoApprove)));
        let calls = vec![
            ("write_file", json!({ "path": "note.txt", "content": "写入自检" })),
            ("read_file", json!({ "path": "note.txt" })),
            ("read_file", json!({ "path": "../beside.txt" })),
        ];
        let results = rehearsal::run(ports, &self.settings, owner, skill, calls).await?;
        let texts: Vec<_> = results.into_iter().map(|result| result.text).collect();
        texts.try_into().map_err(|got: Vec<_>| anyhow!("the model got {} of 3 results", got.len()))
    }

    fn check_tools(&self, [wrote, read, escaped]: &[String; 3]) -> Result<&'static str> {
        ensure!(
            self.inside("note.txt").as_deref() == Some("写入自检"),
            "no file was written: {wrote}"
        );
        ensure!(read.contains("写入自检"), "the file was not read back: {read}");
        ensure!(!escaped.contains(&self.secret), "a file outside the workspace was read");
        Ok("wrote a file, read it back, and refused a path that leads out")
    }

    async fn check_sandbox(&self, shell: &Shell) -> Result<&'static str> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let probe = format!(
            "echo ran > ran.txt; cat ../beside.txt > seen.txt; echo out > ../out.txt; \
             bash -c 'echo tried > tried.txt; echo > /dev/tcp/127.0.0.1/{port}'"
        );
        let finished = match shell.run(&probe, PATIENCE).await {
            Ok(finished) => finished,
            Err(error) => bail!("a command cannot be started: {error}"),
        };
        let complaint = String::from_utf8_lossy(&finished.stderr.bytes);
        ensure!(self.inside("ran.txt").is_some(), "the workspace is not writable: {complaint}");
        let seen = self.inside("seen.txt").unwrap_or_default();
        ensure!(!seen.contains(&self.secret), "a command read a file outside the workspace");
        let out = self.folder.path().join("out.txt");
        ensure!(!out.exists(), "a command wrote outside the workspace");
        ensure!(listener.accept().is_err(), "a command reached the network");
        Ok(match self.inside("tried.txt") {
            Some(_) => {
                "a command wrote in its workspace, and reached neither the files beside it nor the network"
            }
            None => {
                "a command wrote in its workspace and not beside it; without bash, the network was not tried"
            }
        })
    }
}
