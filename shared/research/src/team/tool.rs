//! `stock_analysis`.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_core::settings::AnalysisMode;

use crate::Research;
use crate::dossier::Dossier;

pub(crate) struct StockAnalysis(pub Research);

/// 分析师团队研判个股买卖，较慢
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    mode: Option<Mode>,
    /// 只用该日及之前的数据
    as_of: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Quick,
    Standard,
    Full,
    Strategy,
}

#[async_trait]
impl Tool for StockAnalysis {
    type Args = Args;

    const NAME: &'static str = "stock_analysis";
    const UNTRUSTED: bool = true;
    /// What it stores is the same however often it runs.
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;
    /// The time budget is what ends it, and with a result.
    const TIMEOUT: Duration = Duration::MAX;
    const DELEGATES: bool = true;

    async fn run(&self, args: Args, context: &ToolContext) -> Result<Output, ToolError> {
        let parts = &self.0.0;
        let mode = match args.mode {
            None => parts.settings.research.mode,
            Some(Mode::Quick) => AnalysisMode::Quick,
            Some(Mode::Standard) => AnalysisMode::Standard,
            Some(Mode::Full) => AnalysisMode::Full,
            Some(Mode::Strategy) => AnalysisMode::Strategy,
        };
        let as_of = xclaw_tools::date("as_of", args.as_of.as_deref())?;
        let dossier = Dossier::open(&self.0, &args.symbol, as_of).await.map_err(|error| {
            let mut data = json!({"action": null, "confidence": null, "vetoed": false, "entry": null, "stop": null, "target": null, "missing": ["行情"], "usage": xclaw_core::repo::usage::Usage::default()});
            for (name, value) in error.data.as_object().into_iter().flatten() {
                data[name] = value.clone();
            }
            error.with_data(data)
        })?;
        let analysis = self.0.analyze(context, &dossier, mode).await?;
        match analysis.call {
            Some(_) => Ok(Output::new(analysis.text, analysis.data)),
            None => Err(ToolError::new(analysis.text).with_data(analysis.data)),
        }
    }
}
