//! `xclaw ledger`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use serde_json::{Map, json};

use crate::args::Whose;
use crate::{files, open, output};

#[derive(Subcommand)]
pub(crate) enum LedgerCommand {
    /// Write every entry to a CSV file that opens in Excel
    Export {
        /// The file to write. One that exists is replaced
        file: PathBuf,
        #[command(flatten)]
        whose: Whose,
    },
}

pub(crate) async fn run(config: &Path, command: LedgerCommand) -> Result<ExitCode> {
    let LedgerCommand::Export { file, whose } = command;
    let app = open::quietly(config).await?;
    let owner = whose.owner(app.settings())?;
    let args = Map::from_iter([("action".into(), "export".into())]);
    let outcome = app.run_tool(owner.clone(), "portfolio_manage", args).await?;
    ensure!(outcome.ok, "{}", outcome.text);
    let attachment = outcome.attachments.first().context("the export could not be stored")?;
    let csv = app.file(&owner, &attachment.id).await?.context("the export is no longer stored")?;
    files::write_private(&file, &csv)?;
    let rows = &outcome.data["rows"];
    if whose.json {
        output::json(&json!({"file": file.to_string_lossy(), "rows": rows}))?;
    } else {
        output::line(&format!("Wrote {rows} rows to {}", file.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}
