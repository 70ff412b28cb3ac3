use serde_json::json;
use xclaw_testkit::recordings;

use crate::stock_backtest::{assert_says, csv};
use crate::{Rig, pick};

#[tokio::test]
async fn recorded_prices_show_each_figure_under_its_own_label() {
    let Some(folder) = recordings::folder("market/bars") else { return };
    let rig = Rig::start().await;
    rig.save("600519.csv", std::fs::read(folder.join("600519_raw.csv")).unwrap());
    // A short `period_days` does not cut the warm-up short.
    let args = json!({"symbol": "600519", "end_date": "2025-12-31", "period_days": 60});
    assert_says(
        &rig.run("stock_indicators", args).await,
        &[
            "MA5 1399.440",
            "MA20 1412.249",
            "DIF -12.390，DEA -9.899，柱 -4.982",
            "RSI6 20.258，RSI12 29.101",
            "RSI24 36.791\n",
            "K 14.210，D 25.901，J -9.172",
            "上轨 1440.771，中轨 1412.249，下轨 1383.727",
        ],
    );
}

#[tokio::test]
async fn a_short_history_gives_null_for_what_it_cannot_hold_and_says_so() {
    let rig = Rig::start().await;
    let days: Vec<_> = (1..=40).map(|day| (f64::from(day), f64::from(day))).collect();
    rig.save("600000.csv", csv(&days));
    let outcome = rig.run("stock_indicators", json!({"symbol": "600000"})).await;
    assert_eq!(
        pick(&outcome, &["as_of", "ma", "warmed_up"]),
        json!(["2024-07-26", {"5": 38, "10": 35.5, "20": 30.5, "60": null}, false])
    );
    assert_says(
        &outcome,
        &["MA60 无法计算\n", "只有 40 根日线，不足 250 根", "超买", "数据已过期"],
    );

    let args = json!({"symbol": "600000", "end_date": "2024-06-05"});
    let outcome = rig.run("stock_indicators", args).await;
    assert!(!outcome.ok);
    assert_says(&outcome, &["至少需要 5 根日线，只有 3 根"]);
}

#[tokio::test]
async fn the_text_holds_what_was_asked_for_as_of_the_end_date() {
    let rig = Rig::start().await;
    let args = json!({"symbol": "茅台", "indicators": ["KDJ"], "end_date": "2026-01-10"});
    let outcome = rig.run("stock_indicators", args).await;
    assert_eq!(pick(&outcome, &["as_of", "warmed_up"]), json!(["2026-01-09", true]));
    assert_says(&outcome, &["贵州茅台（600519.SH）", "KDJ(9,3,3)：K "]);
    assert!(!outcome.text.contains("MA5"));
}
