//! `--workspace` and `--auto-approve`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use xclaw_agent::AutoApprove;
use xclaw_app::App;
use xclaw_workspace::Workspace;

use crate::{approval, open};

#[derive(Args)]
pub(crate) struct Options {
    /// Offer the coding tools, on this folder
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Run what would need confirming. What is denied stays denied
    #[arg(long, requires = "workspace")]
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
