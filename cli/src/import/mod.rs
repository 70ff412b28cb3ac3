//! `xclaw import`.

pub(crate) mod python;
mod statement;

use std::path::Path;
use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum ImportCommand {
    /// Add the trades in a broker's statement to the ledger
    Statement(statement::Options),
    /// Bring over the chats, memories, watchlists, positions and tasks of a Python XClaw
    Python(python::Options),
}

pub(crate) async fn run(config: &Path, command: ImportCommand) -> anyhow::Result<ExitCode> {
    match command {
        ImportCommand::Statement(options) => statement::run(config, options).await,
        ImportCommand::Python(options) => python::run(config, options).await,
    }
}
