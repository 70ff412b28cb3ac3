//! Settings of the analysts.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Reader, SettingsError, folder};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResearchSettings {
    /// Whether a team works on a stock, and not one analyst with all the tools.
    pub multi: bool,
    pub mode: AnalysisMode,
    pub max_steps: u32,
    /// Whether the market's regime chooses among the strategies.
    pub auto_routing: bool,
    /// The strategies that may be used. Empty means all.
    pub strategies: Vec<String>,
    pub strategy_dir: Option<PathBuf>,
    pub risk_veto: bool,
    /// Another model of the same provider's.
    pub model: Option<String>,
    pub time_budget: Duration,
    pub token_budget: u64,
    pub auto_weight: bool,
    pub parallel_tools: usize,
    /// How far above its 5-day average, in percent, a price is too stretched to buy.
    pub bias_threshold: f64,
    pub report_max_symbols: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnalysisMode {
    Quick,
    Standard,
    Full,
    Strategy,
}

impl AnalysisMode {
    pub const NAMED: [(&str, Self); 4] = [
        ("quick", Self::Quick),
        ("standard", Self::Standard),
        ("full", Self::Full),
        ("strategy", Self::Strategy),
    ];
}

impl ResearchSettings {
    pub(super) fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let routings = [("auto", true), ("manual", false)];
        let auto_routing = keys.choice("agent_strategy_routing", &routings)?.unwrap_or(true);
        let strategies = keys.list("agent_skills")?.unwrap_or_default();
        if !auto_routing && strategies.is_empty() {
            return Err(keys.bad("agent_strategy_routing", "`manual` needs `agent_skills`".into()));
        }
        Ok(Self {
            multi: keys
                .choice("agent_arch", &[("multi", true), ("single", false)])?
                .unwrap_or(true),
            mode: keys
                .choice("agent_orchestrator_mode", &AnalysisMode::NAMED)?
                .unwrap_or(AnalysisMode::Full),
            max_steps: keys.number("agent_max_steps", 1..=100)?.unwrap_or(10),
            auto_routing,
            strategies,
            strategy_dir: keys.text("agent_strategy_dir")?.map(|path| folder(&path)),
            risk_veto: keys.flag("agent_risk_override")?.unwrap_or(true),
            model: keys.text("agent_model")?,
            time_budget: keys.seconds("agent_orchestrator_timeout_s", 600)?,
            token_budget: keys.number("agent_token_budget", 1..=1 << 50)?.unwrap_or(150_000),
            auto_weight: keys.flag("agent_strategy_autoweight")?.unwrap_or(true),
            parallel_tools: keys.number("agent_tools_workers", 1..=50)?.unwrap_or(5),
            bias_threshold: keys.number("strategy_bias_threshold", 0.01..=1000.0)?.unwrap_or(5.0),
            report_max_symbols: keys
                .number("strategy_report_max_symbols", 1..=1_000_000)?
                .unwrap_or(10),
        })
    }
}
