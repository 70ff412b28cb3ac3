//! The arguments, and the strategy that they describe.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use xclaw_finance::Market;
use xclaw_finance::backtest::{Strategy, StrategyKind};

use crate::market::subject::AssetType;

/// 回测交易策略（日线）
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    pub symbol: String,
    pub market: Option<Market>,
    pub asset_type: Option<AssetType>,
    strategy: Option<StrategyKind>,
    /// 默认近一年
    pub start_date: Option<String>,
    pub end_date: Option<String>,
    /// 均线或MACD
    fast_period: Option<usize>,
    slow_period: Option<usize>,
    signal_period: Option<usize>,
    rsi_period: Option<usize>,
    rsi_oversold: Option<f64>,
    rsi_overbought: Option<f64>,
    boll_period: Option<usize>,
    boll_width: Option<f64>,
    entry_period: Option<usize>,
    exit_period: Option<usize>,
    /// 默认100万
    pub initial_cash: Option<f64>,
    /// 默认计税费
    pub costs: Option<bool>,
    #[schemars(range(min = 1))]
    pub lot_size: Option<u64>,
    /// 参数寻优
    pub sweep: Option<bool>,
    /// 默认附收益曲线图
    pub chart: Option<bool>,
}

impl Args {
    pub(super) fn strategy(&self) -> Strategy {
        match self.strategy.unwrap_or_default().usual() {
            Strategy::SmaCross { fast_period, slow_period } => Strategy::SmaCross {
                fast_period: self.fast_period.unwrap_or(fast_period),
                slow_period: self.slow_period.unwrap_or(slow_period),
            },
            Strategy::Rsi { rsi_period, rsi_oversold, rsi_overbought } => Strategy::Rsi {
                rsi_period: self.rsi_period.unwrap_or(rsi_period),
                rsi_oversold: self.rsi_oversold.unwrap_or(rsi_oversold),
                rsi_overbought: self.rsi_overbought.unwrap_or(rsi_overbought),
            },
            Strategy::Macd { fast_period, slow_period, signal_period } => Strategy::Macd {
                fast_period: self.fast_period.unwrap_or(fast_period),
                slow_period: self.slow_period.unwrap_or(slow_period),
                signal_period: self.signal_period.unwrap_or(signal_period),
            },
            Strategy::Bollinger { boll_period, boll_width } => Strategy::Bollinger {
                boll_period: self.boll_period.unwrap_or(boll_period),
                boll_width: self.boll_width.unwrap_or(boll_width),
            },
            Strategy::Breakout { entry_period, exit_period } => Strategy::Breakout {
                entry_period: self.entry_period.unwrap_or(entry_period),
                exit_period: self.exit_period.unwrap_or(exit_period),
            },
        }
    }

    /// Those that were given and belong to another strategy. Clients that send every default
    /// must still work, so these are named and not refused.
    pub(super) fn unused(&self) -> Vec<&'static str> {
        let used = json!(self.strategy());
        let given = [
            ("fast_period", self.fast_period.is_some()),
            ("slow_period", self.slow_period.is_some()),
            ("signal_period", self.signal_period.is_some()),
            ("rsi_period", self.rsi_period.is_some()),
            ("rsi_oversold", self.rsi_oversold.is_some()),
            ("rsi_overbought", self.rsi_overbought.is_some()),
            ("boll_period", self.boll_period.is_some()),
            ("boll_width", self.boll_width.is_some()),
            ("entry_period", self.entry_period.is_some()),
            ("exit_period", self.exit_period.is_some()),
        ];
        let unused = given.into_iter().filter(|(name, given)| *given && used.get(name).is_none());
        unused.map(|(name, _)| name).collect()
    }
}
