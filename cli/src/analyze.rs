//! `xclaw analyze`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::Map;
use xclaw_agent::{Event, ToolContext};
use xclaw_core::settings::AnalysisMode;

use crate::args::Whose;
use crate::{open, output, tool};

#[derive(Args)]
pub(crate) struct Options {
    /// A code, name or pinyin
    symbol: String,
    /// Who is consulted [default: agent_orchestrator_mode]
    #[arg(long, value_parser = AnalysisMode::NAMED.map(|(name, _)| name))]
    mode: Option<String>,
    /// Use nothing from after this day
    #[arg(long, value_name = "DATE")]
    as_of: Option<String>,
    #[command(flatten)]
    whose: Whose,
}

pub(crate) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let Options { symbol, mode, as_of, whose } = options;
    let app = open::quietly(config).await?;
    let args = Map::from_iter([
        ("symbol".into(), symbol.into()),
        ("mode".into(), mode.into()),
        ("as_of".into(), as_of.into()),
    ]);
    let (listener, mut events) = tokio::sync::mpsc::unbounded_channel();
    let context = ToolContext::of(whose.owner(app.settings())?, app.db().clone()).await?;
    let analysis = async {
        let context = context.heard_by(Some(listener));
        app.registry().run("stock_analysis", args, &context).await
    };
    let progress = async {
        while let Some(Event::Progress { step, state }) = events.recv().await {
            eprintln!("{}: {}", output::inert(&step), format!("{state:?}").to_lowercase());
        }
    };
    let outcome = tokio::join!(analysis, progress).0?;
    tool::show(&app, &whose, &outcome, "").await?;
    Ok(output::exit_code(outcome.ok))
}
