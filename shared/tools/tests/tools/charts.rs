//! The pictures that come with results. `xclaw-charts` tests their pixels.

use serde_json::json;
use xclaw_agent::ToolOutcome;
use xclaw_core::Principal;
use xclaw_core::repo::files;

use crate::Rig;

/// Checks that there is a PNG and an SVG, and that the SVG has each of `labels`.
async fn assert_chart(rig: &Rig, outcome: &ToolOutcome, stem: &str, title: &str, labels: &[&str]) {
    let named: Vec<_> =
        outcome.attachments.iter().map(|it| (it.name.clone(), &*it.title)).collect();
    assert_eq!(named, ["png", "svg"].map(|kind| (format!("{stem}.{kind}"), title)), "{outcome:?}");
    let (caller, id) = (Principal::administrator(), &outcome.attachments[1].id);
    let (svg, _) = files::load(&rig.context.db, &caller, id).await.unwrap().unwrap();
    let svg = String::from_utf8(svg.into()).unwrap();
    let drawn = svg.split("aria-label=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    let drawn: Vec<_> = drawn.collect();
    assert!(labels.iter().all(|label| drawn.contains(label)), "{labels:?} in {drawn:?}");
}

#[tokio::test]
async fn history_comes_with_candles_whose_averages_reach_before_the_window() {
    let rig = Rig::start().await;
    let days = jiff::civil::date(2025, 1, 1).series(jiff::Span::new().days(1)).zip(1..=100);
    let rows: String = days.map(|(day, n)| format!("{day},{n},{n},{n},{n}\n")).collect();
    rig.save("600519.csv", format!("date,open,high,low,close\n{rows}"));
    let outcome = rig.run("stock_history", json!({"symbol": "600519", "limit": 5})).await;
    let footer = "STALE DATA | CNY, taken as adjusted | source: file | as of 2025-04-10";
    let labels = ["600519.SH daily", "Close 100.00", "MA60 70.50", "2025-04-06", footer];
    assert_chart(&rig, &outcome, "600519.SH-candles", "贵州茅台（600519.SH）日K线图", &labels)
        .await;

    let args = json!({"symbol": "600519", "limit": 5, "chart": false});
    assert_eq!(
        rig.run("stock_history", args).await,
        ToolOutcome { attachments: vec![], ..outcome }
    );
}

#[tokio::test]
async fn a_correlation_can_come_with_a_heat_map() {
    let rig = Rig::start().await;
    let args = json!({"symbols": ["600519", "00700"], "lookback_days": 20, "visualize": true});
    let outcome = rig.run("stock_correlation", args).await;
    let labels = ["600519.SH", "00700.HK", "1.00", "13 daily returns since 2026-02-10"];
    assert_chart(&rig, &outcome, "correlation", "收益率相关性热力图", &labels).await;
}

#[tokio::test]
async fn a_backtests_curve_shows_the_figures_of_its_result() {
    let rig = Rig::start().await;
    let outcome = rig.run("stock_backtest", json!({"symbol": "300750"})).await;
    let figure = |key: &str| outcome.data[key].as_f64().unwrap();
    let labels = [
        "300750.SZ sma_cross(10,30)",
        "CNY, forward-adjusted | source: tencent | as of 2026-02-27",
        &format!("Strategy {:+.2}%", figure("total_return_pct")),
        &format!("Buy and hold {:+.2}%", figure("buy_hold_return_pct")),
        &format!("Drawdown (max {:.2}%)", figure("max_drawdown_pct")),
    ];
    let title = "宁德时代（300750.SZ）回测收益曲线";
    assert_chart(&rig, &outcome, "300750.SZ-equity", title, &labels).await;

    let mut plain = rig.run("stock_backtest", json!({"symbol": "300750", "chart": false})).await;
    let curve = plain.data.as_object_mut().unwrap().remove("curve").unwrap();
    let last = curve.as_array().unwrap().last().unwrap();
    assert_eq!(curve[0]["buy_hold"], plain.data["initial_cash"]);
    assert_eq!(last["equity"], plain.data["final_equity"]);
    assert_eq!(plain, ToolOutcome { attachments: vec![], ..outcome });
}
