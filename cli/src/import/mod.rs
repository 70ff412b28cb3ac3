//! `xclaw import`.

pub(crate) mod python;

use std::path::Path;
use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum ImportCommand {
    /// Bring over the chats, memories, watchlists, positions and tasks of a Python XClaw
    Python(python::Options),
}

pub(crate) async fn run(config: &Path, command: ImportCommand) -> anyhow::Result<ExitCode> {
    match command {
        ImportCommand::Python(options) => python::run(config, options).await,
    }
}
