//! `stock_backtest`.

mod args;
mod chart;
mod data;
mod file;
mod input;
mod text;

use std::sync::Arc;

use async_trait::async_trait;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::settings::Commissions;
use xclaw_finance::Market;
use xclaw_finance::backtest::{self, Performance, Report, Terms, USUAL_CASH};
use xclaw_market::MarketData;

use crate::market::dates;
use args::Args;
pub use file::BarsFile;
use input::Input;

pub(crate) struct StockBacktest {
    pub market: Arc<MarketData>,
    pub commissions: Commissions,
    /// Used in place of the market's bars. No argument names a file, so no chat can read one.
    pub file: Option<Arc<BarsFile>>,
}

/// A finished backtest with all that went into it.
struct Outcome {
    input: Input,
    terms: Terms,
    report: Report,
    /// Of a sweep: how many settings were tried, and how the chosen one did where it was chosen.
    sweep: Option<(usize, Performance)>,
}

#[async_trait]
impl Tool for StockBacktest {
    type Args = Args;

    const NAME: &'static str = "stock_backtest";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let strategy = args.strategy();
        strategy.check().map_err(|error| text::refusal(error, None))?;
        let today = self.market.today(Market::Cn);
        let period = dates::range(args.start_date.as_deref(), args.end_date.as_deref(), today)?;
        let input = match &self.file {
            Some(file) => file::input(&self.market, file.clone(), &args, period).await?,
            None => Input::fetch(&self.market, &args, period).await?,
        };
        let rules = input.rules.with_lot(args.lot_size);
        let terms = Terms {
            rules,
            initial_cash: args.initial_cash.unwrap_or(USUAL_CASH),
            commission: args.costs.unwrap_or(true).then(|| self.commissions.of(rules.market())),
            start: input.start,
        };
        let wants_chart = args.chart != Some(false);
        let (output, outcome) = off_thread(move || {
            let result = if args.sweep == Some(true) {
                let sweep = backtest::sweep(&input.series(), strategy, &terms);
                sweep.map(|sweep| (sweep.later, Some((sweep.tried, sweep.earlier))))
            } else {
                backtest::run(&input.series(), strategy, &terms).map(|report| (report, None))
            };
            let (report, sweep) = result.map_err(|error| text::refusal(error, Some(&input)))?;
            let outcome = Outcome { input, terms, report, sweep };
            let mut data = data::result(&outcome);
            // Long, and of use only to a caller that draws the curve itself.
            if !wants_chart {
                data["curve"] = data::curve(&outcome.report.curve);
            }
            Ok((Output::new(text::result(&outcome, &args.unused())?, data), outcome))
        })
        .await?;
        Ok(if wants_chart { chart::attach(output, outcome).await } else { output })
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| ToolError::new("回测意外中断，没有结果。"))?
}
