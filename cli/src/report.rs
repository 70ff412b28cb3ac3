//! `xclaw report`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::args::Whose;
use crate::tool;

#[derive(Args)]
pub(crate) struct Options {
    /// Codes or names [default: the holdings and the watchlist]
    #[arg(value_name = "SYMBOL")]
    symbols: Vec<String>,
    /// CN, HK or US [default: all of them]
    #[arg(long)]
    market: Option<String>,
    /// Show the last report, and make none
    #[arg(long, conflicts_with_all = ["symbols", "market"])]
    latest: bool,
    /// List the last ten reports
    #[arg(long, conflicts_with_all = ["symbols", "market", "latest"])]
    history: bool,
    #[command(flatten)]
    whose: Whose,
}

pub(crate) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let Options { symbols, market, latest, history, whose } = options;
    let args = match (latest, history) {
        (true, _) => json!({"action": "latest"}),
        (_, true) => json!({"action": "history"}),
        _ => json!({"symbols": symbols, "market": market.map(|market| market.to_uppercase())}),
    };
    tool::run_each(
        &crate::open::quietly(config).await?,
        "investment_report",
        vec![serde_json::from_value(args)?],
        &whose,
    )
    .await
}
