//! From a tool's name to its evidence.

use xclaw_agent::ToolError;

use super::{Dossier, Exhibit};

impl Dossier {
    /// What the analysts' tool called `name` gives. `None` if there is no such tool.
    pub(crate) async fn exhibit(&self, name: &str) -> Option<Exhibit> {
        let made = match name {
            "get_realtime_quote" => self.quote_exhibit(),
            "get_daily_history" => self.daily_exhibit(),
            "get_weekly_history" => self.weekly_exhibit(),
            "get_bollinger" => self.bollinger_exhibit(),
            "analyze_trend" => self.trend_exhibit(),
            "calculate_score" => self.score_exhibit(),
            "run_backtest" => self.backtest_exhibit(),
            "analyze_risk" => self.risk_exhibit().await,
            "get_fundamental" => self.fundamental_exhibit().await,
            "get_market_indices" => self.indices_exhibit().await,
            "get_macro_data" => self.macro_exhibit().await,
            "search_news" => self.news_exhibit().await,
            "search_analyst_reports" => self.reports_exhibit().await,
            _ => return None,
        };
        Some(made.unwrap_or_else(|ToolError { text, .. }| {
            tracing::error!(name, text, "an exhibit could not be laid out");
            Exhibit::lacking(format!("{name} 的结果无法生成"))
        }))
    }
}

impl Exhibit {
    pub(super) fn whole(text: String) -> Self {
        Self { text, missing: Vec::new() }
    }

    pub(super) fn lacking(what: impl Into<String>) -> Self {
        let what = what.into();
        Self { text: format!("{what}。"), missing: vec![what] }
    }
}
