//! The built-in tools.

mod backtest;
pub mod figures;
mod market;
mod memory;
mod messaging;
mod portfolio;
mod template;
mod watchlist;

use std::sync::Arc;

use xclaw_agent::Skill;
use xclaw_core::settings::Commissions;
use xclaw_market::MarketData;

pub use backtest::BarsFile;
use backtest::StockBacktest;
pub use market::candles::candles;
pub use market::dates::date;
pub use market::error::explain;
pub use market::research::describe_findings;
pub use market::subject::{AssetType, interpret, title, unit, with_doubts};
pub use messaging::messaging;
pub use portfolio::{HeldRow, SessionHoldings, Snapshot};
pub use template::Templates;
pub use template::templates;

/// The tools for markets, holdings and memory, grouped into the skills that `enabled_skills` names.
pub fn builtin(market: Arc<MarketData>, commissions: Commissions) -> Vec<Skill> {
    let investment = Skill::new("investment")
        .with(market::StockQuote(market.clone()))
        .with(watchlist::WatchlistManage(market.clone()))
        .with(portfolio::PortfolioManage(market.clone()))
        .with(market::EtfPremiumAnalysis(market.clone()))
        .with(market::StockCorrelation(market.clone()))
        .with(market::StockGapAnalysis(market.clone()))
        .with(market::StockLiquidity(market.clone()))
        .with(market::StockHistory(market.clone()))
        .with(market::research::StockFundamentals(market.clone()))
        .with(market::research::StockNews(market.clone()))
        .with(market::research::MarketOverview(market.clone()))
        .with(market::research::AnalystReports(market.clone()))
        .with(market::research::MacroData(market.clone()))
        .with(market::research::LimitUpPool(market.clone()))
        .with(market::StockIndicators(market.clone()))
        .with(StockBacktest { market: market.clone(), commissions, file: None })
        .with(market::ExchangeRate(market.clone()))
        .with(market::TradingCalendar(market.clone()));
    vec![investment, memory::skill()]
}

/// `stock_backtest` alone, on the bars of `file`.
pub fn backtest_of(file: BarsFile, market: Arc<MarketData>, commissions: Commissions) -> Skill {
    Skill::new("investment").with(StockBacktest { market, commissions, file: Some(Arc::new(file)) })
}
