//! `--workspace` and `--auto-approve`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use xclaw_agent::AutoApprove;
use xclaw_app::App;
use xclaw_core::settings::Sources;
use xclaw_core::text;
use xclaw_process::Limits;
use xclaw_workspace::Workspace;

use crate::{approval, open};

#[derive(Args)]
pub(crate) struct Options {
    /// Offer the coding tools, on this folder
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Run what would need confirming. What is denied stays denied
    #[arg(long, alias = "dangerously-skip-permissions", requires = "workspace")]
    pub auto_approve: bool,
}

impl Options {
    /// The app, with the coding tools if they were asked for.
    pub(crate) async fn open(&self, file: &Path) -> Result<App> {
        Ok(self.open_both(file).await?.0)
    }

    pub(crate) async fn warn_if_unconfined(&self, workspace: &Workspace) {
        if let Some(why) = workspace.shell().unconfined().await {
            let then = match self.auto_approve {
                true => "With --auto-approve, commands run unasked with all your rights.",
                false => "Every command needs confirming, and runs with all your rights.",
            };
            eprintln!("warning: there is no sandbox: {why}. {then}");
        }
    }

    pub(crate) async fn open_both(&self, file: &Path) -> Result<(App, Option<Workspace>)> {
        if self.workspace.is_some() {
            refuse_settings_of_a_repository(file).await?;
        }
        let mut config = open::config(file).await?;
        let mut opened = None;
        if let Some(folder) = &self.workspace {
            // The workspace hides the data folder, and can tell where that is only once it exists.
            drop(open::ports(&config.settings).await?);
            let workspace = Workspace::open(folder, &config.settings)
                .with_context(|| format!("cannot use {} as the workspace", folder.display()))?;
            let approver = self.auto_approve.then(|| Arc::new(AutoApprove) as _);
            let approver = approver.or_else(approval::person);
            config = config.with_skills([workspace.skill(approver)]);
            opened = Some(workspace);
        }
        Ok((open::quiet_app(config).await?, opened))
    }
}

/// Settings are read from the current folder, which may now be a stranger's clone. Theirs could
/// name the server that gets the key, and programs to start.
async fn refuse_settings_of_a_repository(config: &Path) -> Result<()> {
    let Some(git) = xclaw_process::find("git") else { return Ok(()) };
    let dotenv = std::fs::read(".env").unwrap_or_default();
    let is_ours = text::decode(&dotenv).is_some_and(|text| text.to_uppercase().contains("XCLAW_"));
    let found =
        [(Sources::DEFAULT_FILE, config == Path::new(Sources::DEFAULT_FILE)), (".env", is_ours)];
    for (file, _) in found.into_iter().filter(|(file, read)| *read && Path::new(file).is_file()) {
        let mut git = xclaw_process::command(&git);
        git.args(["-c", "core.fsmonitor=false", "--icase-pathspecs", "ls-files", "--", file]);
        let limits = Limits { time: Duration::from_secs(10), output_bytes: 1 };
        ensure!(
            xclaw_process::run(&mut git, &[], limits).await?.stdout.bytes.is_empty(),
            "{file} came with this repository, so its settings are not trusted; start from another \
             folder, and name this one with --workspace"
        );
    }
    Ok(())
}
