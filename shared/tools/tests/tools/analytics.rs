//! `stock_gap_analysis`, `stock_correlation` and `stock_liquidity`. The figures are worked by hand,
//! and the coefficient by Python's `statistics.correlation`.

use serde_json::json;
use xclaw_testkit::market::Fault;

use crate::{Rig, pick};

/// Up on the 24th and filled on the 26th, then down on the 27th and partly filled.
const BARS: &str = "date,open,high,low,close,成交量(股)
2026-02-13,50,50,49,50,1000000
2026-02-24,52,53,51,52,2000000
2026-02-25,52,52,50.5,51,3000000
2026-02-26,51,51,49,50,0
2026-02-27,45,46,44,45,4000000
2026-03-02,45,47,45,46,5000000
";
const EVENING: &str = "2026-03-02T18:00:00+08:00";
const SATURDAY: &str = "2026-02-28T12:00:00+08:00";

fn closes(prices: [f64; 8], skipped: &str) -> String {
    let days = ["09", "10", "11", "12", "13", "25", "26", "27"].into_iter().zip(prices);
    let row = |(day, it)| format!("2026-02-{day},{it},{it},{it},{it}\n");
    let rows: String = days.filter(|(day, _)| *day != skipped).map(row).collect();
    format!("date,open,high,low,close\n{rows}")
}

async fn with_bars() -> Rig {
    let rig = Rig::at(EVENING).await;
    rig.save("601318.csv", BARS);
    rig
}

async fn with_closes() -> Rig {
    let rig = Rig::at(SATURDAY).await;
    rig.save("601318.csv", closes([100.0, 102.0, 101.0, 105.0, 104.0, 108.0, 107.0, 111.0], ""));
    rig.save("AAPL.csv", closes([50.0, 50.5, 50.8, 51.9, 51.0, 52.5, 52.9, 53.1], "12"));
    rig.save("600519.csv", closes([8.0; 8], ""));
    rig
}

#[tokio::test]
async fn gaps_are_listed_newest_first_with_how_far_they_were_filled() {
    let args = json!({"symbol": "601318", "market": "CN", "asset_type": "stock", "limit": 999});
    let outcome = with_bars().await.run("stock_gap_analysis", args).await;
    let text = "中国平安（601318.SH）
日线，视为已复权，单位：元；截至 2026-03-02；来源：本地文件
2026-02-13 起的 6 个交易日内，向上缺口 1 个，向下缺口 1 个；已回补 1 个，未回补 1 个。
- 2026-02-27 向下 46.00～49.00（宽 6.00%，开盘 -10.00%），部分回补，还剩 47.00～49.00
- 2026-02-24 向上 50.00～51.00（宽 2.00%，开盘 +4.00%），2026-02-26 回补（2 个交易日后）
缺口指全天价格都高于前一日最高价或低于前一日最低价；按复权价计算，除权除息不算缺口；回补只看到截止日。";
    assert_eq!(outcome.text, text);
    let data = json!({
        "symbol": "601318.SH", "name": "中国平安", "currency": "CNY", "source": "file",
        "period": "daily", "adjust": "forward", "proportional": true, "as_of": "2026-03-02",
        "fetched_at": EVENING, "stale": false, "unfinished": false, "others": [], "unchecked": false,
        "start": "2026-02-13", "days": 6, "up": 1, "down": 1, "filled": 1, "unfilled": 1,
        "left_out": 0,
        "gaps": [
            {"date": "2026-02-27", "direction": "down", "low": 46, "high": 49, "size_pct": 6,
             "open_pct": -10, "filled_on": null, "days_to_fill": null,
             "remaining": {"low": 47, "high": 49}},
            {"date": "2026-02-24", "direction": "up", "low": 50, "high": 51, "size_pct": 2,
             "open_pct": 4, "filled_on": "2026-02-26", "days_to_fill": 2, "remaining": null},
        ],
    });
    assert_eq!(outcome.data, data);
}

#[tokio::test]
async fn a_gap_on_the_first_day_counts_and_days_after_the_end_do_not() {
    let rig = with_bars().await;
    let args = json!({"symbol": "601318", "start_date": "2026-02-24", "end_date": "2026-02-24"});
    let outcome = rig.run("stock_gap_analysis", args).await;
    assert!(
        outcome.text.contains("50.00～51.00（宽 2.00%，开盘 +4.00%），未回补\n"),
        "{outcome:?}"
    );
    let outcome = rig.run("stock_gap_analysis", json!({"symbol": "601318", "limit": 1})).await;
    assert_eq!(pick(&outcome, &["up", "down", "left_out"]), json!([1, 1, 1]));
    assert!(outcome.text.contains("更早的 1 个未列出"), "{outcome:?}");
}

#[tokio::test]
async fn a_dividend_and_a_split_leave_no_gap() {
    let rig = Rig::start().await;
    for symbol in ["300750", "00700", "AAPL"] {
        let args = json!({"symbol": symbol, "start_date": "2025-06-01", "end_date": "2025-10-01"});
        let outcome = rig.run("stock_gap_analysis", args).await;
        assert_eq!(pick(&outcome, &["days", "gaps"]), json!([88, []]), "{symbol}");
        assert!(outcome.text.contains("2025-06-02 起的 88 个交易日内没有缺口。"), "{outcome:?}");
    }
}

#[tokio::test]
async fn an_estimated_amount_is_called_estimated() {
    let outcome = with_bars().await.run("stock_liquidity", json!({"symbol": "601318"})).await;
    let text = "中国平安（601318.SH）
日线，视为已复权，单位：元；截至 2026-03-02；来源：本地文件
2026-02-13 起已收盘的 6 个交易日：
- 日均成交额（估算）：1.43 亿元，中位数 1.54 亿元
- 日均成交量：300.00 万股
- 日均换手率：未知
- 日均振幅：3.85%
- Amihud 非流动性（估算）：每成交 1 亿元对应涨跌 2.91%，越小流动性越好
- 零成交天数：0（没有K线的停牌日不计入）
注意：5 天没有成交额数据，按成交量 ×（最高 + 最低 + 收盘）÷ 3 估算；用的是复权价，除权除息日之前会有偏差。
注意：1 天没有成交量数据，未计入平均。";
    assert_eq!(outcome.text, text);
    let data = json!({
        "symbol": "601318.SH", "name": "中国平安", "currency": "CNY", "source": "file",
        "period": "daily", "adjust": "forward", "proportional": true, "as_of": "2026-03-02",
        "fetched_at": EVENING, "stale": false, "unfinished": false, "others": [], "unchecked": false,
        "start": "2026-02-13", "days": 6, "avg_volume": 3_000_000, "avg_amount": 143_433_333,
        "median_amount": 153_500_000, "amount_estimated": true, "turnover_pct": null,
        "amihud": 2.91, "avg_range_pct": 3.85, "zero_volume_days": 0, "unknown_volume_days": 1,
    });
    assert_eq!(outcome.data, data);
}

#[tokio::test]
async fn liquidity_leaves_out_the_day_that_is_still_trading() {
    let args = json!({"symbol": "茅台", "market": "CN", "lookback_days": 20});
    let outcome = Rig::start().await.run("stock_liquidity", args).await;
    // 2.8 million shares a day, of a float of 1.2 trillion yuan at 1234.56.
    let keys = ["as_of", "days", "avg_volume", "turnover_pct", "amount_estimated"];
    assert_eq!(pick(&outcome, &keys), json!(["2026-02-27", 14, 2_800_000, 0.288, false]));
    assert!(outcome.text.contains("日均换手率：0.288%（按当前流通股本）"), "{outcome:?}");
    assert!(!outcome.text.contains("注意"), "{outcome:?}");
}

#[tokio::test]
async fn volume_across_a_split_comes_with_a_warning() {
    let rig = Rig::start().await;
    for (days, warned) in [(200, true), (100, false)] {
        let args = json!({"symbol": "300750", "lookback_days": days});
        let outcome = rig.run("stock_liquidity", args).await;
        assert_eq!((outcome.ok, outcome.text.contains("前后的成交量可能不可比")), (true, warned));
    }
}

#[tokio::test]
async fn unknown_volume_gives_unknown_liquidity() {
    let outcome = with_closes().await.run("stock_liquidity", json!({"symbol": "AAPL"})).await;
    let keys = ["avg_volume", "avg_amount", "amihud", "zero_volume_days", "unknown_volume_days"];
    assert_eq!(pick(&outcome, &keys), json!([null, null, null, null, 7]));
    assert_eq!(outcome.text.matches("：未知").count(), 5, "{outcome:?}");
}

#[tokio::test]
async fn correlation_gives_each_pair_with_its_sample() {
    let args = json!({"symbols": ["601318", "AAPL", "600519", "sh601318"]});
    let outcome = with_closes().await.run("stock_correlation", args).await;
    let text = "日收益率的相关系数（Pearson，只用两者都已收盘的交易日）：
- 中国平安（601318.SH）与苹果（AAPL.US，美股）：+0.36（6 个样本，2026-02-09 至 2026-02-27；样本少，不可靠）
- 中国平安（601318.SH）与贵州茅台（600519.SH）：无法计算，其中一只的收益率没有变化
- 苹果（AAPL.US，美股）与贵州茅台（600519.SH）：无法计算，其中一只的收益率没有变化
注意：美股比同一日期的A股、港股晚收盘半天左右，同日收益率会低估两者的联动，可改用 period=weekly。
注意：各市场的收盘时间和假期不同；收益率按各自的货币计算，不含汇率变动。
过去的相关性不代表将来。所用数据：
中国平安（601318.SH）
日线，视为已复权，单位：元；截至 2026-02-27；来源：本地文件
苹果（AAPL.US，美股）
日线，视为已复权，单位：美元；截至 2026-02-27；来源：本地文件
贵州茅台（600519.SH）
日线，视为已复权，单位：元；截至 2026-02-27；来源：本地文件";
    assert_eq!(outcome.text, text);
    let matrix = json!([[1, 0.3558, null], [0.3558, 1, null], [null, null, null]]);
    assert_eq!(pick(&outcome, &["period", "matrix"]), json!(["daily", matrix]));
    let pair = json!({
        "symbols": ["601318.SH", "AAPL.US"], "correlation": 0.3558, "samples": 6,
        "start": "2026-02-09", "end": "2026-02-27",
    });
    assert_eq!(outcome.data["pairs"][0], pair);
    assert_eq!(outcome.data["securities"][1]["currency"], "USD");
    assert_eq!(outcome.attachments, []);
}

#[tokio::test]
async fn a_split_does_not_count_as_a_return() {
    // The stand-in moves every security along one path, and splits only the first of these.
    let args = json!({
        "symbols": ["300750", "600519"], "market": "CN", "asset_type": "stock",
        "period": "weekly", "lookback_days": 365,
    });
    let outcome = Rig::start().await.run("stock_correlation", args).await;
    assert!(outcome.text.contains("：+1.00（51 个样本，2025-03-07 至 2026-02-27）"), "{outcome:?}");
    assert!(!outcome.text.contains("注意"), "{outcome:?}");
}

#[tokio::test]
async fn too_few_months_are_named_and_give_no_coefficient() {
    let args = json!({"symbols": ["000300.SH", "600519"], "period": "monthly"});
    let outcome = Rig::start().await.run("stock_correlation", args).await;
    assert_eq!(outcome.data["matrix"], json!([[null, null], [null, null]]));
    assert!(outcome.text.contains("历史数据不足（只有 1 个样本，至少需要 5 个"), "{outcome:?}");
}

#[tokio::test]
async fn bad_requests_are_refused_by_name() {
    let rig = Rig::start().await;
    rig.save("601318.csv", "date,open,high,low,close\n2026-02-27,5,5,5,5\n");
    let short = "（601318.SH）的历史数据不足";
    let reversed =
        json!({"symbol": "600519", "start_date": "2026-02-02", "end_date": "2026-01-05"});
    for (tool, args, cause) in [
        ("stock_gap_analysis", json!({"symbol": "601318"}), short),
        ("stock_gap_analysis", reversed, "晚于 end_date"),
        ("stock_gap_analysis", json!({"symbol": "IF", "asset_type": "future"}), "不支持期货"),
        ("stock_liquidity", json!({"symbol": "601318"}), "只有 1 根日线，至少需要 5 根"),
        ("stock_liquidity", json!({"symbol": "sh000001"}), "是指数"),
        ("stock_liquidity", json!({"symbol": "600519", "lookback_days": 19}), "lookback_days: 19"),
        ("stock_correlation", json!({"symbols": ["600519"]}), "less than 2"),
        ("stock_correlation", json!({"symbols": ["600519", "茅台"]}), "两只不同的证券"),
        ("stock_correlation", json!({"symbols": ["600519", "609999"]}), "没有找到“609999"),
        ("stock_correlation", json!({"symbols": ["600519", "601318"]}), short),
    ] {
        let outcome = rig.run(tool, args).await;
        assert!(!outcome.ok && outcome.text.contains(cause), "{cause}: {outcome:?}");
    }
}

#[tokio::test]
async fn failed_sources_are_never_reported_as_no_gaps() {
    let rig = Rig::start().await;
    rig.server.fail_all_but(&[], Fault::Html);
    let outcome = rig.run("stock_gap_analysis", json!({"symbol": "600519"})).await;
    assert_eq!((outcome.ok, &outcome.data["error"]), (false, &json!("unavailable")));
}
