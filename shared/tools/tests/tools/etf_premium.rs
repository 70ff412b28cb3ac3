//! `etf_premium_analysis`.

use serde_json::json;
use xclaw_agent::ToolOutcome;
use xclaw_testkit::market::{Fault, TENCENT};
use xclaw_testkit::recordings;

use crate::{NOW, Rig, pick};

const YAHOO: &str = "query2.finance.yahoo.com";
const FIGURES: [&str; 4] = ["price", "nav", "premium_pct", "reason"];

async fn premium(rig: &Rig, symbol: &str) -> ToolOutcome {
    rig.run("etf_premium_analysis", json!({ "symbol": symbol })).await
}

fn yahoo_gives(rig: &Rig, currency: &str, price: f64, nav: f64) {
    // Friday's close in New York.
    let price = json!({"currency": currency, "regularMarketPrice": price, "regularMarketTime": 1_772_226_000});
    let summary = json!({"price": price, "summaryDetail": {"navPrice": {"raw": nav}}});
    rig.server.replay(YAHOO, json!({"quoteSummary": {"result": [summary]}}).to_string());
}

/// A mainland ETF's row, with the given status, premium and IOPV.
fn tencent_gives(rig: &Rig, status: &str, premium: &str, iopv: &str) {
    let mut row = [""; 88];
    let day = [(1, "ETF"), (3, "2.2"), (30, "20260302143000"), (33, "2.2"), (34, "2.2")];
    for (at, field) in day.into_iter().chain([(40, status), (77, premium), (78, iopv)]) {
        row[at] = field;
    }
    rig.server.replay(TENCENT, format!("v_sh510300=\"{}\";", row.join("~")));
}

#[tokio::test]
async fn a_cross_border_etf_gets_its_premium_and_a_warning() {
    let rig = Rig::start().await;
    let outcome = premium(&rig, "159901").await;
    let text = "样例纳指ETF（159901.SZ）
价格 1.620 元，参考净值（IOPV）1.50 元
溢价率 +8.00%（正为溢价，负为折价）
行情时间：北京时间 2026-03-02 14:30:00；来源：腾讯财经
注意：从代码或名称看可能是跨境基金。境外市场休市时 IOPV 不反映最新变动；申购受限时溢价可能很高，回落时即使指数不跌也会亏损。";
    assert_eq!(outcome.text, text);
    let data = json!({
        "symbol": "159901.SZ", "name": "样例纳指ETF", "currency": "CNY", "price": 1.62, "nav": 1.5,
        "nav_kind": "iopv", "premium_pct": 8, "source_premium_pct": 8, "reason": null,
        "cross_border": true, "as_of": NOW, "source": "tencent", "stale": false,
    });
    assert_eq!(outcome.data, data);
    let domestic = premium(&rig, "510300").await;
    assert!(domestic.text.contains("+0.10%") && !domestic.text.contains("注意"), "{domestic:?}");
}

#[tokio::test]
async fn a_recorded_etf_gives_the_premium_that_tencent_shows() {
    let Some(samples) = recordings::folder("market/samples") else { return };
    let rig = Rig::at("2026-08-18T11:21:00+08:00").await;
    let recording = std::fs::read(samples.join("tencent_quote_index_etf_hk_us.gbk.txt"));
    rig.server.replay(TENCENT, recording.unwrap());
    let keys = ["price", "nav", "premium_pct", "source_premium_pct"];
    assert_eq!(pick(&premium(&rig, "510300").await, &keys), json!([4.76, 4.7623, -0.05, -0.05]));
}

#[tokio::test]
async fn a_premium_that_the_source_disputes_says_so() {
    let rig = Rig::start().await;
    tencent_gives(&rig, "", "3.5", "2");
    let text = premium(&rig, "510300").await.text;
    assert!(text.contains("溢价率 +10.00%") && text.contains("给出的溢价率是 +3.50%"), "{text}");
}

#[tokio::test]
async fn a_suspended_etf_has_no_premium() {
    let rig = Rig::start().await;
    tencent_gives(&rig, "S", "10", "2");
    assert_eq!(
        pick(&premium(&rig, "510300").await, &FIGURES),
        json!([2.2, 2, null, "not_trading"])
    );
}

#[tokio::test]
async fn without_a_net_value_nothing_is_guessed() {
    let rig = Rig::start().await;
    for (symbol, price) in [("160001", 1.01), ("AAPL", 202.5)] {
        let outcome = premium(&rig, symbol).await;
        assert_eq!(pick(&outcome, &FIGURES), json!([price, null, null, "no_nav"]));
        assert!(outcome.text.contains("没有可用的净值（可能不是 ETF"), "{outcome:?}");
    }
    rig.server.fail(TENCENT, Fault::Html);
    let outcome = premium(&rig, "510300").await;
    assert_eq!(pick(&outcome, &["nav", "premium_pct", "source"]), json!([null, null, "sina"]));
    assert!(outcome.text.contains("只有腾讯财经提供 IOPV"), "{outcome:?}");
}

#[tokio::test]
async fn a_us_premium_says_that_its_net_value_has_no_date() {
    let rig = Rig::start().await;
    yahoo_gives(&rig, "USD", 24.9, 25.0);
    let outcome = rig.run("etf_premium_analysis", json!({"symbol": "SMPL", "market": "US"})).await;
    let text = "样例食品（SMPL.US，美股）
价格 24.90 美元，净值 25.00
溢价率 -0.40%（正为溢价，负为折价）
行情时间：美东时间 2026-02-27 16:00:00；来源：雅虎财经
注意：这不是今天的行情。
注意：数据源没有标明净值的日期和币种，它通常是上一交易日的；溢价率含有此后的涨跌，不是实时折溢价。";
    assert_eq!(outcome.text, text);
    let keys = ["premium_pct", "nav_kind", "currency", "as_of"];
    assert_eq!(pick(&outcome, &keys), json!([-0.4, "undated", "USD", "2026-02-27T16:00:00-05:00"]));
}

#[tokio::test]
async fn a_net_value_in_yuan_is_not_taken_for_a_premium_in_hong_kong_dollars() {
    let rig = Rig::start().await;
    yahoo_gives(&rig, "HKD", 49.5, 45.5);
    let outcome = premium(&rig, "03002").await;
    assert_eq!(pick(&outcome, &FIGURES), json!([49.5, 45.5, null, "not_comparable"]));
}

#[tokio::test]
async fn a_stock_an_index_and_a_failed_source_are_errors() {
    let rig = Rig::start().await;
    rig.server.fail(YAHOO, Fault::Status(429));
    for (symbol, cause) in
        [("600519", "不是场内基金"), ("恒生指数", "不是场内基金"), ("SMPL", "HTTP 429")]
    {
        let outcome = premium(&rig, symbol).await;
        assert!(!outcome.ok && outcome.text.contains(cause), "{outcome:?}");
    }
}
