//! The analysts at work on one stock, and the dashboard that comes of it.

mod analyst;
mod dashboard;
mod levels;
mod meeting;
mod minutes;
mod portfolio;
mod prose;
mod results;
mod roles;
mod sharing;
mod tool;
mod verdict;

use std::sync::Arc;

use serde_json::Value;
use xclaw_agent::{ToolContext, ToolError};
use xclaw_core::repo::usage::Usage;
use xclaw_core::settings::AnalysisMode;

use self::analyst::Desk;
use self::dashboard::Dashboard;
use self::meeting::Meeting;
pub(crate) use self::tool::StockAnalysis;
use self::verdict::Verdict;
use crate::Research;
use crate::call::Call;
use crate::dossier::Dossier;
use crate::strategies::Selection;

const NO_MODEL: &str = "分析需要模型，但还没有配置。请运行 `xclaw setup`，或设置 `llm_provider` 和 `api_key`。\
                        不用模型可以运行 strategy_scan，查看各策略的机械信号。";

pub(crate) struct Analysis {
    /// `None` when there is no basis for a rating.
    pub call: Option<Call>,
    /// The caller's last call on this stock before it.
    pub previous: Option<Call>,
    /// The verdict's reason, in one sentence of the model's.
    pub summary: String,
    /// The advice for someone who holds the stock, and for someone who does not.
    pub for_holders: String,
    pub for_others: String,
    pub missing: Vec<String>,
    pub usage: Usage,
    /// The whole dashboard, in Markdown, and for programs.
    pub text: String,
    pub data: Value,
}

impl Research {
    /// Run again with the same `context.call`, it repeats no finished analyst.
    pub(crate) async fn analyze(
        &self,
        context: &ToolContext,
        dossier: &Arc<Dossier>,
        mode: AnalysisMode,
    ) -> Result<Analysis, ToolError> {
        let settings = &self.0.settings.research;
        if !self.0.settings.model.is_configured() {
            return Err(ToolError::new(NO_MODEL));
        }
        let crew = self.0.agency.crew(context, settings.time_budget, settings.token_budget).await?;
        let desk = Desk { context, crew: &crew, dossier, rounds: settings.max_steps };
        let (flags, selection) = tokio::join!(dossier.flags(), async {
            match mode {
                AnalysisMode::Strategy => self.select_strategies(dossier).await,
                _ => Selection::default(),
            }
        });
        let meeting =
            Meeting { research: self, desk: &desk, mode, flags: &flags, selection: &selection };
        let (minutes, reused) = meeting.attend().await?;

        let verdict = Verdict::of(&minutes, dossier, mode);
        // A rerun that finds its minutes has counted none of their cost.
        let uncounted =
            if reused || crew.usage().calls > 0 { Usage::default() } else { minutes.usage };
        let advice = Box::pin(meeting.advise_owner(&verdict)).await?;
        let call = verdict.call(&minutes, dossier, mode, self.0.db.clock().now());
        let previous = match &call {
            Some(call) if dossier.as_of.is_none() => self.enter(&context.owner, call).await?,
            _ => None,
        };
        let usage = crew.usage() + uncounted;
        Dashboard { meeting: &meeting, minutes, reused, verdict, advice, call, previous, usage }
            .lay_out()
    }
}
