//! `stock_liquidity`.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::context;
use rust_decimal::prelude::ToPrimitive;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_agent::{Effect, Output, Tool, ToolContext, ToolError};
use xclaw_finance::analytics::liquidity;
use xclaw_finance::{Board, Market};
use xclaw_market::{History, MarketData, Source};

use super::{finished_days, lookback, require, significant};
use crate::figures::{self, large, price, rounded};
use crate::market::subject::{interpret, money, title};
use crate::template::render;

const FEWEST_DAYS: usize = 5;
/// One bonus share for ten moves the adjustment by more than this, and few dividends do.
const SHARE_CHANGE: f64 = 0.08;

/// 分析流动性：日均成交额、成交量、换手率、冲击成本（Amihud）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    symbol: String,
    market: Option<Market>,
    /// 自然日，默认60
    #[schemars(range(min = 20, max = 365))]
    lookback_days: Option<u16>,
}

pub(crate) struct StockLiquidity(pub Arc<MarketData>);

#[async_trait]
impl Tool for StockLiquidity {
    type Args = Args;

    const NAME: &'static str = "stock_liquidity";
    const EFFECT: Effect = Effect::ReadOnly;

    async fn run(&self, args: Args, _: &ToolContext) -> Result<Output, ToolError> {
        let meaning = interpret(&self.0, &args.symbol, args.market, None).await?;
        let listing = &meaning.listing;
        if listing.symbol.is_index() {
            let title = title(listing);
            return Err(ToolError::new(format!("{title}是指数，不能买卖；请改查跟踪它的 ETF。")));
        }
        let market = listing.symbol.market();
        let start = lookback(self.0.today(market), args.lookback_days);
        let subject = finished_days(&self.0, meaning, start).await?;
        require(&subject, start, FEWEST_DAYS)?;
        let history = &subject.history;
        let found = liquidity(&history.bars, history.warm_up, history.raw_closes.as_deref());
        let shares_changed = shares_changed(history);
        // A file's volume may be in lots.
        let comparable = !shares_changed && history.source != Source::File;
        let float = if comparable { self.float_shares(history).await } else { None };

        let turnover = float.and_then(|shares| significant(found.turnover_pct(shares)?));
        let [volume, amount, median] = [found.mean_volume, found.mean_amount, found.median_amount]
            .map(|mean| rounded(mean?, 0));
        let amihud = found.amihud.and_then(significant);
        let range = found.mean_range_pct.and_then(|range| rounded(range, 2));
        let first = history.bars[history.warm_up].date;
        let context = context! {
            header => subject.header()?,
            start => first.to_string(),
            days => found.days,
            money => money(history.currency, market),
            shares => if history.symbol.board() == Board::Fund { "份" } else { "股" },
            volume => volume.map(large),
            amount => amount.map(large),
            median => median.map(large),
            turnover => turnover.map(price),
            amihud => amihud.map(price),
            range => range.map(price),
            zero_days => found.zero_volume_days,
            unknown_days => found.unknown_volume_days,
            estimated_days => found.estimated_days,
            from_adjusted => history.raw_closes.is_none(),
            shares_changed,
        };
        let data = subject.data(json!({
            "start": first,
            "days": found.days,
            "avg_volume": figures::json(volume),
            "avg_amount": figures::json(amount),
            "median_amount": figures::json(median),
            "amount_estimated": found.estimated_days > 0,
            "turnover_pct": figures::json(turnover),
            "amihud": figures::json(amihud),
            "avg_range_pct": figures::json(range),
            "zero_volume_days": found.zero_volume_days,
            "unknown_volume_days": found.unknown_volume_days,
        }));
        Ok(Output::new(render("stock_liquidity", context)?, data))
    }
}

impl StockLiquidity {
    async fn float_shares(&self, history: &History) -> Option<f64> {
        let quote = self.0.quote(&history.symbol).await.ok()?.value;
        quote.float_cap?.checked_div(quote.price?)?.to_f64()
    }
}

/// Whether some of the bars count shares that have since been split or merged.
fn shares_changed(history: &History) -> bool {
    let closes = history.bars.iter().zip(history.raw_closes.iter().flatten());
    closes.skip(history.warm_up).any(|(bar, raw)| (bar.close / raw - 1.0).abs() > SHARE_CHANGE)
}
