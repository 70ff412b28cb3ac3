//! The built-in tools.

mod figures;
mod market;
mod template;

use std::sync::Arc;

use xclaw_agent::Skill;
use xclaw_market::MarketData;

/// Every built-in tool, grouped into the skills that `enabled_skills` names.
pub fn builtin(market: Arc<MarketData>) -> Vec<Skill> {
    let investment = Skill::new("investment")
        .with(market::StockQuote(market.clone()))
        .with(market::StockCorrelation(market.clone()))
        .with(market::StockGapAnalysis(market.clone()))
        .with(market::StockLiquidity(market.clone()))
        .with(market::StockHistory(market.clone()))
        .with(market::research::StockFundamentals(market.clone()))
        .with(market::research::StockNews(market.clone()))
        .with(market::research::MarketOverview(market.clone()))
        .with(market::research::AnalystReports(market.clone()))
        .with(market::research::MacroData(market.clone()))
        .with(market::research::LimitUpPool(market.clone()));
    vec![investment]
}
