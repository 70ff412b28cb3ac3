//! `xclaw import python`, and the notice that leads to it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use xclaw_core::Settings;
use xclaw_moving::python::{self, Added, Source};

use crate::{moving, open, output};

#[derive(Args)]
pub(crate) struct Options {
    /// The Python XClaw's `data_dir`, which is only read
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let source = Source::open(&options.folder)?;
    let app = open::quietly(config).await?;
    let report = python::import(app.db(), app.settings(), &source)
        .await
        .context("the import stopped; run it again to resume")?;
    let Added { conversations, messages, notes, memories, watchlist, positions, tasks, .. } =
        report.added;
    moving::schedule_arrivals(&app).await;
    if options.json {
        let python::Report { added, confirm, left_behind, .. } = report;
        output::json(
            &json!({ "ok": true, "added": added, "confirm": confirm, "left_behind": left_behind }),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    output::line(&if report.added == Added::default() {
        "There is nothing new to import.".into()
    } else {
        format!(
            "Imported: conversations {conversations}, messages {messages}, notes {notes}, memories {memories}, \
             watchlist entries {watchlist}, positions {positions}, tasks {tasks}."
        )
    })?;
    let mut owner = None;
    for doubt in &report.confirm {
        if owner.replace(&doubt.owner) != Some(&doubt.owner) {
            output::line(&format!("\nTo confirm with {}:", doubt.owner))?;
        }
        output::line(&format!("  - {}", doubt.text))?;
    }
    if !report.left_behind.is_empty() {
        output::line(&format!("\nLeft behind:\n  - {}", report.left_behind.join("\n  - ")))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Says how to import, if `data_dir` was a Python XClaw's.
pub(crate) fn announce(settings: &Settings) {
    let folder = &settings.storage.data_dir;
    if Source::is_in(folder) {
        eprintln!(
            "{0} holds a Python XClaw's xclaw.db, which is neither read nor changed. To bring its data over,\n\
             run `xclaw import python {0}`; that is safe to repeat. Moving xclaw.db away ends this notice.",
            folder.display()
        );
    }
}
