//! The analysts whose work is shared, each with its prompt and its tools.

use xclaw_core::settings::AnalysisMode;

pub(super) struct Role {
    pub name: &'static str,
    pub title: &'static str,
    /// The files of its system prompt.
    pub prompt: &'static [&'static str],
    /// The tools whose results come with the question.
    pub given: &'static [&'static str],
    /// Those that it may call for more.
    pub tools: &'static [&'static str],
}

pub(super) const TECHNICAL: Role = Role {
    name: "technical",
    title: "技术面分析师",
    prompt: &["technical", "view"],
    given: &["analyze_trend", "get_bollinger", "calculate_score"],
    tools: &["get_daily_history", "get_weekly_history", "get_realtime_quote", "run_backtest"],
};
pub(super) const INTELLIGENCE: Role = Role {
    name: "intelligence",
    title: "情报分析师",
    prompt: &["intelligence", "view"],
    given: &["search_news", "search_analyst_reports"],
    tools: &["get_market_indices"],
};
pub(super) const RISK: Role = Role {
    name: "risk",
    title: "风控分析师",
    prompt: &["risk"],
    given: &["analyze_risk", "get_fundamental"],
    tools: &["get_macro_data", "search_news"],
};
pub(super) const DECISION: Role = Role {
    name: "decision",
    title: "决策分析师",
    prompt: &["decision", "plan"],
    given: &[],
    tools: &[],
};
pub(super) const ALONE: Role =
    Role {
        name: "single", title: "分析师", prompt: &["single", "plan"], given: &[], tools: &[]
    };

pub(super) fn assesses_risk(mode: AnalysisMode) -> bool {
    matches!(mode, AnalysisMode::Full | AnalysisMode::Strategy)
}
