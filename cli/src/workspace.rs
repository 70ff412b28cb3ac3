//! `--workspace` and `--auto-approve`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use clap::Args;
use xclaw_agent::{Approver, Decision, Question};
use xclaw_app::App;
use xclaw_workspace::Workspace;

use crate::open;

#[derive(Args)]
pub(crate) struct Options {
    /// Offer the coding tools, on this folder
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Run what would need confirming. What is denied stays denied
    #[arg(long, requires = "workspace")]
    pub auto_approve: bool,
}

struct Everything;

#[async_trait]
impl Approver for Everything {
    async fn decide(&self, _: Question<'_>) -> Decision {
        Decision::Yes
    }
}

impl Options {
    /// The app, with the coding tools if they were asked for.
    pub(crate) async fn open(&self, file: &Path) -> Result<App> {
        let mut config = open::config(file).await?;
        if let Some(folder) = &self.workspace {
            // The workspace hides the data folder, and can tell where that is only once it exists.
            drop(open::ports(&config.settings).await?);
            let workspace = Workspace::open(folder, &config.settings)
                .with_context(|| format!("cannot use {} as the workspace", folder.display()))?;
            let approver = self.auto_approve.then(|| Arc::new(Everything) as _);
            config = config.with_skills([workspace.skill(approver)]);
        }
        open::quiet_app(config).await
    }
}
