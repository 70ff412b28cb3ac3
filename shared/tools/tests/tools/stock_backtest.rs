use jiff::ToSpan;
use jiff::civil::date;
use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;

use crate::{Rig, pick};

/// Each day's open and close, from Monday 2024-06-03.
pub(crate) fn csv(days: &[(f64, f64)]) -> String {
    let dates =
        date(2024, 6, 3).series(1.day()).filter(|day| day.weekday().to_monday_one_offset() < 6);
    let rows = days.iter().zip(dates).map(|(&(open, close), date)| {
        format!("{date},{open},{},{},{close},1000\n", open.max(close), open.min(close))
    });
    rows.fold("date,open,high,low,close,volume\n".into(), |all: String, row| all + &row)
}

/// A buy signal on 2024-06-05, a day at limit-up, and a round trip.
const DAYS: [(f64, f64); 7] =
    [(9.9, 9.9), (9.9, 9.8), (9.8, 10.0), (11.0, 11.0), (11.2, 12.0), (12.0, 11.8), (11.7, 11.6)];

async fn follow(rig: &Rig, symbol: &str, more: Value) -> ToolOutcome {
    let mut args = json!({"symbol": symbol, "fast_period": 1, "slow_period": 2});
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    rig.run("stock_backtest", args).await
}

#[track_caller]
pub(crate) fn assert_says(outcome: &ToolOutcome, parts: &[&str]) {
    for part in parts {
        assert!(outcome.text.contains(part), "{part:?} is not in: {}", outcome.text);
    }
}

#[tokio::test]
async fn the_result_can_be_checked_by_hand() {
    let rig = Rig::start().await;
    rig.save("600000.csv", csv(&DAYS));
    let outcome = follow(&rig, "600000", json!({"initial_cash": 100_000})).await;
    // 8,900 shares for 99,680 and 25.92 in fees, sold for 104,130 less 79.14.
    let keys =
        ["total_return_pct", "buy_hold_return_pct", "max_drawdown_pct", "win_rate_pct", "fees"];
    assert_eq!(pick(&outcome, &keys), json!([4.34, 17.17, 2.57, 100, 105.06]));
    assert_eq!(
        outcome.data["trades"][1],
        json!({
            "signal_date": "2024-06-10", "date": "2024-06-11", "side": "sell", "price": 11.7,
            "shares": 8900, "fee": 79.14, "commission": 26.03, "stamp_duty": 52.07,
            "other_fees": 1.04, "cash": 104_344.94, "profit": 4344.94,
        })
    );
    assert_says(
        &outcome,
        &[
            "默认区间改从最后一根K线往前算",
            "总收益率：+4.34%（100000.00 → 104344.94 元）",
            "- 2024-06-07 买入 8900 股 @ 11.20，税费 25.92\n",
            "- 2024-06-06 买入：开盘涨停，顺延",
            "佣金 0.025%，每笔最低 5 元；印花税和过户费按成交当日的标准。\n",
            "不构成投资建议",
        ],
    );
}

#[tokio::test]
async fn too_little_cash_is_said_and_undefined_figures_are_null() {
    let rig = Rig::start().await;
    rig.save("600000.csv", csv(&DAYS));
    let outcome = follow(&rig, "600000", json!({"initial_cash": 1000, "rsi_period": 6})).await;
    let keys = ["trades", "sharpe", "win_rate_pct", "annual_return_pct"];
    assert_eq!(pick(&outcome, &keys), json!([[], null, null, null]));
    assert_says(
        &outcome,
        &["买不起一手（100 股至少需要 1125.01 元）", "rsi_period 不是这个策略的参数"],
    );
}

#[tokio::test]
async fn a_split_is_no_loss_and_the_day_under_way_is_left_out() {
    let rig = Rig::start().await;
    for symbol in ["300750", "00700", "AAPL"] {
        let args = json!({"symbol": symbol, "start_date": "2025-09-12", "end_date": "2025-09-15"});
        let across = rig.run("stock_backtest", args).await;
        assert!(across.data["buy_hold_return_pct"].as_f64().unwrap().abs() < 3.0, "{across:?}");
    }
    let outcome = rig.run("stock_backtest", json!({"symbol": "茅台"})).await;
    assert_eq!(pick(&outcome, &["start_date", "end_date"]), json!(["2025-03-03", "2026-02-27"]));
    assert!(outcome.data["warm_up_bars"].as_u64().unwrap() >= 250);
    assert_says(&outcome, &["贵州茅台（600519.SH）", "尚未收盘，没有计入"]);
}

#[tokio::test]
async fn a_file_that_may_not_be_adjusted_is_flagged() {
    let rig = Rig::start().await;
    rig.save("600000.csv", csv(&[&DAYS[..], &[(3.9, 3.9)]].concat()));
    assert_says(
        &follow(&rig, "600000", json!({})).await,
        &["2024-06-12 大幅低开，文件可能没有复权"],
    );
}

#[tokio::test]
async fn what_is_assumed_about_the_security_is_said() {
    let rig = Rig::start().await;
    rig.save("09997.csv", csv(&DAYS));
    assert_says(&follow(&rig, "09997", json!({})).await, &["没有查到每手股数，按每手 100 股"]);
    assert_says(&follow(&rig, "00700", json!({})).await, &["按整手买入，每手 100 股", "港元"]);
    assert_says(&follow(&rig, "sh000001", json!({})).await, &["指数不能直接买卖", "没有其他税费"]);
}

#[tokio::test]
async fn the_text_gives_the_setting_that_was_used() {
    let rig = Rig::start().await;
    let args = json!({"symbol": "600519", "strategy": "rsi", "rsi_overbought": 72.5});
    assert_says(&rig.run("stock_backtest", args).await, &["RSI14 低于 30 买入，高于 72.5 卖出"]);
}

#[tokio::test]
async fn a_sweep_reports_its_choice_on_later_days() {
    let rig = Rig::start().await;
    for strategy in ["sma_cross", "rsi", "macd", "bollinger", "breakout"] {
        let args = json!({"symbol": "600519", "strategy": strategy, "sweep": true});
        let sweep = rig.run("stock_backtest", args).await;
        assert_says(&sweep, &["未参与挑选"]);
        let chosen_on = &sweep.data["sweep"]["in_sample"];
        assert!(chosen_on["end_date"].as_str() < sweep.data["start_date"].as_str());

        let mut args = sweep.data["strategy"].clone();
        args["strategy"] = args["name"].take();
        (args["symbol"], args["start_date"]) = (json!("600519"), sweep.data["start_date"].clone());
        assert_eq!(rig.run("stock_backtest", args).await.data["trades"], sweep.data["trades"]);
    }
}

#[tokio::test]
async fn bad_arguments_and_short_histories_are_named() {
    let rig = Rig::start().await;
    rig.save("600000.csv", csv(&DAYS));
    for (args, cause) in [
        (json!({"fast_period": 2}), "fast_period（2）必须小于 slow_period（2）"),
        (json!({"fast_period": 0}), "fast_period 必须在 1 到 500 之间"),
        (json!({"strategy": "rsi", "rsi_oversold": 80}), "必须小于 rsi_overbought（70）"),
        (json!({"initial_cash": -5}), "initial_cash 必须在 1 到"),
        (json!({"slow_period": 30}), "至少需要 32 根日线，只有 7 根"),
        (json!({"start_date": "2025-01-01"}), "至少需要 2 个交易日，只有 0 个"),
        (json!({"start_date": "2024-06-10", "end_date": "2024-06-04"}), "晚于 end_date"),
        (json!({"sweep": true}), "至少需要 120 个交易日"),
        (json!({"symbol": "不存在的公司"}), "没有找到"),
    ] {
        let outcome = follow(&rig, "600000", args).await;
        assert!(!outcome.ok, "{cause}");
        assert_says(&outcome, &[cause]);
    }
}

#[tokio::test]
async fn a_code_that_an_index_shares_says_so_and_can_mean_the_index() {
    let rig = Rig::start().await;
    for tool in ["stock_backtest", "stock_indicators", "stock_history", "stock_fundamentals"] {
        let stock = rig.run(tool, json!({"symbol": "000001"})).await;
        assert_says(&stock, &["也可能指：上证指数（000001.SH）"]);
        assert_eq!(stock.data["others"][0]["symbol"], "000001.SH");
    }
    let index = rig.run("stock_backtest", json!({"symbol": "000001", "asset_type": "index"})).await;
    assert_eq!(pick(&index, &["symbol", "others"]), json!(["000001.SH", []]));
}
