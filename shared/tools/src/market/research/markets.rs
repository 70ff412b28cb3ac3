//! `market_overview` and `get_macro_data`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;
use xclaw_market::MarketData;
use xclaw_market::research::MacroIndicator;

use super::Findings;

/// 大盘概览：指数、成交额、涨跌家数、板块
#[derive(Deserialize, JsonSchema)]
pub(crate) struct OverviewArgs {
    market: Option<Market>,
    /// 含板块和个股涨跌榜，默认是
    include_sectors: Option<bool>,
}

pub(crate) struct MarketOverview(pub Arc<MarketData>);

#[async_trait]
impl Tool for MarketOverview {
    type Args = OverviewArgs;

    const NAME: &'static str = "market_overview";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
        let found = self.0.overview(args.market, args.include_sectors.unwrap_or(true)).await;
        let ranked = found.sectors.is_some() || found.stocks.is_some();
        let any = !found.indices.is_empty() || found.breadth.is_some() || ranked;
        Findings { template: Self::NAME, data: json!(found), missing: &found.missing, any }
            .present()
    }
}

/// 查询中国宏观经济数据：CPI、PPI 通胀，PMI，GDP，M2、M1 货币供应，LPR 利率
#[derive(Deserialize, JsonSchema)]
pub(crate) struct MacroArgs {
    /// 不填则查全部
    indicator: Option<MacroIndicator>,
    /// 最近几期，默认单项 12、全部 2
    #[schemars(range(min = 1, max = 36))]
    periods: Option<usize>,
}

pub(crate) struct MacroData(pub Arc<MarketData>);

#[async_trait]
impl Tool for MacroData {
    type Args = MacroArgs;

    const NAME: &'static str = "get_macro_data";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (indicators, periods) = match args.indicator {
            Some(one) => (vec![one], 12),
            None => (MacroIndicator::ALL.into(), 2),
        };
        let found = self.0.economy(&indicators, args.periods.unwrap_or(periods)).await;
        let any = !found.series.is_empty();
        Findings { template: Self::NAME, data: json!(found), missing: &found.missing, any }
            .present()
    }
}
