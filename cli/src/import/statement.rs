//! `xclaw import statement`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use xclaw_app::STATEMENT_BYTES;

use crate::args::Whose;
use crate::{open, output, tool};

#[derive(Args)]
pub(crate) struct Options {
    /// The broker's export: text, CSV, HTML, .xls or .xlsx
    file: PathBuf,
    /// Show what would be imported, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    whose: Whose,
}

pub(super) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let Options { file, dry_run, whose } = options;
    let mut content = Vec::new();
    // One byte more than the limit is enough to be refused for it.
    File::open(&file)
        .and_then(|opened| opened.take(STATEMENT_BYTES as u64 + 1).read_to_end(&mut content))
        .with_context(|| format!("cannot read {}", file.display()))?;
    let app = open::quietly(config).await?;
    let outcome = app.import_statement(&whose.owner(app.settings())?, content, dry_run).await?;
    tool::show(&app, &whose, &outcome, "").await?;
    Ok(output::exit_code(outcome.ok))
}
