//! `stock_fundamentals`, `stock_news` and `search_analyst_reports`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::Market;
use xclaw_market::{Listing, MarketData, Meaning};

use super::{Findings, merged};
use crate::market::subject::{interpret, title};

/// The security that `symbol` means, and the fields of `data` that say so.
async fn subject(
    data: &MarketData,
    symbol: &str,
    market: Option<Market>,
) -> Result<(Listing, Value), ToolError> {
    let Meaning { listing, others, unchecked } = interpret(data, symbol, market, None).await?;
    let fields = json!({
        "symbol": listing.symbol,
        "name": listing.known_name(),
        "market": listing.symbol.market(),
        "others": others,
        "unchecked": unchecked,
        "title": title(&listing),
    });
    Ok((listing, fields))
}

fn not_a_company(listing: &Listing) -> ToolError {
    ToolError::new(format!(
        "{}不是公司股票，没有财报和个股研报。行情请用 stock_quote。",
        title(listing)
    ))
    .with_data(json!({"error": "not_a_company", "symbol": listing.symbol}))
}

/// 查询公司基本面：估值、营收、利润、ROE 等财报指标
#[derive(Deserialize, JsonSchema)]
pub(crate) struct FundamentalsArgs {
    /// 代码或名称
    symbol: String,
    market: Option<Market>,
}

pub(crate) struct StockFundamentals(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockFundamentals {
    type Args = FundamentalsArgs;

    const NAME: &'static str = "stock_fundamentals";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;

    async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (listing, fields) = subject(&self.0, &args.symbol, args.market).await?;
        let found = self.0.fundamentals(&listing.symbol).await;
        let found = found.ok_or_else(|| not_a_company(&listing))?;
        let any =
            found.valuation.is_some() || found.trailing.is_some() || found.statements.is_some();
        let data = merged(fields, &found);
        Findings { template: Self::NAME, data, missing: &found.missing, any }.present()
    }
}

/// 查询个股新闻和公告，或市场快讯
#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewsArgs {
    /// 代码或名称；不填则查快讯
    symbol: Option<String>,
    market: Option<Market>,
    #[schemars(range(min = 1, max = 20))]
    limit: Option<usize>,
}

pub(crate) struct StockNews(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockNews {
    type Args = NewsArgs;

    const NAME: &'static str = "stock_news";
    const EFFECT: Effect = Effect::ReadOnly;
    const LISTED: bool = true;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
        let limit = args.limit.unwrap_or(10);
        let (fields, found) = match args.symbol.filter(|symbol| !symbol.trim().is_empty()) {
            Some(symbol) => {
                let (listing, fields) = subject(&self.0, &symbol, args.market).await?;
                (fields, self.0.news(&listing, limit).await)
            }
            None => (json!({"symbol": null, "name": null}), self.0.flashes(limit).await),
        };
        let any = found.news.is_some() || found.announcements.is_some();
        let data = merged(fields, &found);
        Findings { template: Self::NAME, data, missing: &found.missing, any }.present()
    }
}

/// 搜索个股的券商研报：分析师和机构评级、目标价、盈利预测
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReportsArgs {
    /// 代码或名称
    symbol: String,
    market: Option<Market>,
    /// 最近多少天，默认 180
    #[schemars(range(min = 1, max = 730))]
    days: Option<u16>,
    /// 默认 10
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
}

pub(crate) struct AnalystReports(pub Arc<MarketData>);

#[async_trait]
impl Tool for AnalystReports {
    type Args = ReportsArgs;

    const NAME: &'static str = "search_analyst_reports";
    const EFFECT: Effect = Effect::ReadOnly;
    const UNTRUSTED: bool = true;

    async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
        let (listing, fields) = subject(&self.0, &args.symbol, args.market).await?;
        let days = args.days.unwrap_or(180);
        let found = self.0.analyst_reports(&listing.symbol, days).await;
        let mut found = found.ok_or_else(|| not_a_company(&listing))?;
        if let Ok(coverage) = &mut found {
            coverage.value.reports.truncate(args.limit.unwrap_or(10));
        }
        let data = merged(fields, json!({"days": days, "coverage": found.as_ref().ok()}));
        let (any, gap) = (found.is_ok(), found.err());
        Findings { template: Self::NAME, data, missing: gap.as_slice(), any }.present()
    }
}
