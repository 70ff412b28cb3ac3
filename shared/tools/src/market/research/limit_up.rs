//! `stock_zt_pool`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::{Currency, Market, Session};
use xclaw_market::MarketData;

use super::Findings;
use crate::market::dates;

/// 查询A股涨停股池（涨停板）：连板、封板时间、封单、炸板
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    /// YYYYMMDD，默认最近交易日
    date: Option<String>,
    /// 默认 10
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    /// 按价格从低到高排序
    sort_by_price: Option<bool>,
}

pub(crate) struct LimitUpPool(pub Arc<MarketData>);

#[async_trait]
impl Tool for LimitUpPool {
    type Args = Args;

    const NAME: &'static str = "stock_zt_pool";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let session = self.session(args.date.as_deref())?;
        let sort_by_price = args.sort_by_price.unwrap_or(false);
        let mut found = self.0.limit_up_pool(session.date).await;
        if let Ok(pool) = &mut found {
            if sort_by_price {
                pool.value.stocks.sort_by_key(|stock| (stock.price.is_none(), stock.price));
            }
            pool.value.stocks.truncate(args.limit.unwrap_or(10));
        }
        let pool = found.as_ref().ok();
        let data = json!({
            "date": session.date,
            "currency": Currency::Cny,
            "sort_by_price": sort_by_price,
            "unfinished": pool.map(|pool| pool.fetched_at.timestamp() < session.close),
            "pool": pool,
        });
        let (any, gap) = (found.is_ok(), found.err());
        Findings { template: Self::NAME, data, missing: gap.as_slice(), any }.present()
    }
}

impl LimitUpPool {
    /// Asked for a day that has not traded, a source answers with another day's list.
    fn session(&self, date: Option<&str>) -> Result<Session, ToolError> {
        let calendar = self.0.calendar();
        let latest = calendar.latest_session(Market::Cn, self.0.now());
        let latest = latest.ok_or_else(|| ToolError::new("交易日历里找不到最近的交易日。"))?;
        let Some(date) = dates::date("date", date)? else { return Ok(latest) };
        let why = match calendar.session(Market::Cn, date) {
            Some(session) if date <= latest.date => return Ok(session),
            Some(_) => "还没有开盘",
            None => "A股休市",
        };
        Err(ToolError::new(format!("{date} {why}，没有涨停数据。最近的交易日是 {}。", latest.date)))
    }
}
