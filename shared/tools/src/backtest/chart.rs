//! The result as a picture.

use xclaw_agent::Output;
use xclaw_charts::{EquityCurve, EquityPoint, Mark};
use xclaw_finance::backtest::{self, Fill, Strategy};
use xclaw_finance::rules::Side;

use super::Outcome;
use crate::market::picture;

pub(super) const SHOWS: &str = "回测收益曲线";

pub(super) async fn attach(output: Output, outcome: Outcome) -> Output {
    let Outcome { input, terms, report, .. } = outcome;
    let point = |it: &backtest::EquityPoint| EquityPoint {
        date: it.date,
        strategy: it.equity,
        buy_hold: it.buy_hold,
    };
    let mark = |fill: &Fill| match fill.side {
        Side::Buy => Mark::Buy(fill.date),
        Side::Sell => Mark::Sell(fill.date),
    };
    let costs = if terms.commission.is_some() { "" } else { ", no costs" };
    let curve = EquityCurve {
        caption: input.caption,
        strategy: label(report.strategy) + costs,
        initial_cash: terms.initial_cash,
        points: report.curve.iter().map(point).collect(),
        trades: report.fills.iter().map(mark).collect(),
    };
    let stem = curve.caption.symbol.as_ref().map_or("equity".into(), |it| format!("{it}-equity"));
    picture::attach(output, &stem, &curve.caption.title.clone(), move || curve.draw()).await
}

fn label(strategy: Strategy) -> String {
    match strategy {
        Strategy::SmaCross { fast_period, slow_period } => {
            format!("sma_cross({fast_period},{slow_period})")
        }
        Strategy::Rsi { rsi_period, rsi_oversold, rsi_overbought } => {
            format!("rsi({rsi_period},{rsi_oversold},{rsi_overbought})")
        }
        Strategy::Macd { fast_period, slow_period, signal_period } => {
            format!("macd({fast_period},{slow_period},{signal_period})")
        }
        Strategy::Bollinger { boll_period, boll_width } => {
            format!("bollinger({boll_period},{boll_width})")
        }
        Strategy::Breakout { entry_period, exit_period } => {
            format!("breakout({entry_period},{exit_period})")
        }
    }
}
