//! `xclaw backtest`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, Args};
use serde::Serialize;
use serde_json::{Map, Value, json};
use xclaw_app::BarsFile;

use crate::args::Whose;
use crate::{open, output, tool};

const LARGEST_MIB: u64 = 20;

#[derive(Args)]
pub(crate) struct Options {
    /// A code, name or pinyin. With --csv it only chooses the trading rules
    #[arg(required_unless_present = "csv")]
    symbol: Option<String>,
    /// Take the daily bars from this CSV, text or Excel file, as adjusted prices
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    arguments: Arguments,
    /// The same as --costs false
    #[arg(long, conflicts_with = "costs")]
    no_costs: bool,
    #[command(flatten)]
    whose: Whose,
}

/// The tool's own, which it checks and gives their defaults.
#[derive(Args, Serialize)]
struct Arguments {
    /// The market, when the symbol or the file's name does not decide
    #[arg(long, ignore_case = true, value_parser = ["CN", "HK", "US"])]
    market: Option<String>,
    /// Whether a code such as 000905 is the stock or the index [default: stock]
    #[arg(long, value_parser = ["stock", "index"])]
    asset_type: Option<String>,
    /// When to buy and sell [default: sma_cross]
    #[arg(long, value_parser = ["sma_cross", "rsi", "macd", "bollinger", "breakout"])]
    strategy: Option<String>,
    /// Earlier bars only warm up [default: a year before the end; with --csv, the first bar]
    #[arg(long, visible_alias = "start", value_name = "DATE")]
    start_date: Option<String>,
    /// The last day [default: the newest bar]
    #[arg(long, visible_alias = "end", value_name = "DATE")]
    end_date: Option<String>,
    /// The fast average [default: 10 for sma_cross, 12 for macd]
    #[arg(long, visible_alias = "fast", value_name = "DAYS")]
    fast_period: Option<usize>,
    /// The slow average [default: 30 for sma_cross, 26 for macd]
    #[arg(long, visible_alias = "slow", value_name = "DAYS")]
    slow_period: Option<usize>,
    /// macd: the period of DEA [default: 9]
    #[arg(long, value_name = "DAYS")]
    signal_period: Option<usize>,
    /// rsi: its period [default: 14]
    #[arg(long, value_name = "DAYS")]
    rsi_period: Option<usize>,
    /// rsi: buy below this [default: 30]
    #[arg(long, value_name = "LEVEL", value_parser = finite)]
    rsi_oversold: Option<f64>,
    /// rsi: sell above this [default: 70]
    #[arg(long, value_name = "LEVEL", value_parser = finite)]
    rsi_overbought: Option<f64>,
    /// bollinger: the period of the bands [default: 20]
    #[arg(long, value_name = "DAYS")]
    boll_period: Option<usize>,
    /// bollinger: their distance from the mean [default: 2]
    #[arg(long, value_name = "DEVIATIONS", value_parser = finite)]
    boll_width: Option<f64>,
    /// breakout: buy above the high of this many days [default: 20]
    #[arg(long, value_name = "DAYS")]
    entry_period: Option<usize>,
    /// breakout: sell below the low of this many days [default: 10]
    #[arg(long, value_name = "DAYS")]
    exit_period: Option<usize>,
    /// In the security's currency [default: 1000000]
    #[arg(long, visible_alias = "cash", value_name = "AMOUNT", value_parser = finite)]
    initial_cash: Option<f64>,
    /// Whether to pay commission, stamp duty and levies [default: true]
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    costs: Option<bool>,
    /// Shares in a lot [default: the board's, or in Hong Kong the quote's]
    #[arg(long, value_name = "SHARES")]
    lot_size: Option<u64>,
    /// Choose the best setting on the first 70% of the period, and report it on the rest
    #[arg(long)]
    sweep: bool,
}

/// JSON would turn `nan` into null, and so into the default.
fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

pub(crate) async fn run(config: &Path, options: Options) -> Result<ExitCode> {
    let Options { symbol, csv, mut arguments, no_costs, whose } = options;
    arguments.market = arguments.market.map(|market| market.to_uppercase());
    arguments.costs = arguments.costs.or(no_costs.then_some(false));
    let mut args: Map<String, Value> = serde_json::from_value(json!(arguments))?;
    args.insert("symbol".into(), symbol.unwrap_or_default().into());

    let file =
        csv.map(|path| read(&path).with_context(|| format!("cannot read {}", path.display())));
    let (file, app) = (file.transpose()?, open::quietly(config).await?);
    let owner = whose.owner(app.settings())?;
    let outcome = match file {
        Some(file) => app.backtest_file(owner, file, args).await?,
        None => app.run_tool(owner, "stock_backtest", args).await?,
    };
    tool::show(&app, &whose, &outcome, "").await?;
    Ok(output::exit_code(outcome.ok))
}

fn read(path: &Path) -> Result<BarsFile> {
    let mut content = Vec::new();
    let size = File::open(path)?.take((LARGEST_MIB << 20) + 1).read_to_end(&mut content)?;
    ensure!(size as u64 <= LARGEST_MIB << 20, "it is larger than {LARGEST_MIB} MiB");
    let name = path.file_name().unwrap_or_default().to_string_lossy().into();
    Ok(BarsFile { name, content, modified: path.metadata().and_then(|it| it.modified()).ok() })
}
