//! Fundamentals, news, reports, overviews, macro series and limit-up pools.

mod fundamentals;
mod markets;
mod recordings;
mod stories;

use serde_json::{Value, json};
use xclaw_agent::ToolOutcome;
use xclaw_testkit::market::{Fault, TENCENT};

use crate::Rig;

/// `text` with each `@source@` written out as a part's source and time.
fn stamped(text: &str) -> String {
    let piece = |(at, piece): (usize, &str)| match at % 2 {
        0 => piece.to_owned(),
        _ => format!("来源：{piece}，北京时间 2026-03-02 14:30 获取"),
    };
    text.trim().split('@').enumerate().map(piece).collect()
}

/// The values at these JSON pointers.
fn at(outcome: &ToolOutcome, pointers: &[&str]) -> Value {
    let value = |pointer: &&str| outcome.data.pointer(pointer).cloned();
    pointers
        .iter()
        .map(|it| value(it).unwrap_or_else(|| panic!("no {it} in {outcome:?}")))
        .collect()
}

impl Rig {
    async fn about(&self, tool: &str, symbol: &str) -> ToolOutcome {
        self.run(tool, json!({"symbol": symbol})).await
    }

    fn asked(&self, host: &str) -> usize {
        self.server.requests().iter().filter(|request| request.host == host).count()
    }
}

#[tokio::test]
async fn a_source_that_fails_is_never_taken_for_no_data() {
    for fault in [Fault::Empty, Fault::Html, Fault::Status(404), Fault::DropConnection] {
        let rig = Rig::start().await;
        rig.server.fail_all_but(&[], fault);
        for (tool, args) in [
            ("stock_fundamentals", json!({"symbol": "600519.SH", "market": "CN"})),
            ("stock_fundamentals", json!({"symbol": "00700.HK"})),
            ("stock_news", json!({"symbol": "000001.SZ", "limit": 20})),
            ("stock_news", json!({})),
            ("search_analyst_reports", json!({"symbol": "600519.SH"})),
            ("search_analyst_reports", json!({"symbol": "AAPL.US"})),
            ("market_overview", json!({"include_sectors": true})),
            ("get_macro_data", json!({})),
            ("stock_zt_pool", json!({})),
        ] {
            let outcome = rig.run(tool, args).await;
            assert_eq!(
                (outcome.ok, &outcome.data["error"]),
                (false, &json!("unavailable")),
                "{outcome:?}"
            );
            let missing = outcome.data["missing"].as_array().unwrap();
            assert!(missing.iter().all(|gap| gap["reason"] == "failed"), "{outcome:?}");
            assert!(outcome.text.ends_with("未能获取不等于没有。请稍后重试，不要估计或编造。"));
        }
    }
}

#[tokio::test]
async fn what_is_no_company_has_no_statements_or_reports() {
    let rig = Rig::start().await;
    for tool in ["stock_fundamentals", "search_analyst_reports"] {
        assert_eq!(
            rig.about(tool, "sh000001").await.text,
            "上证指数（000001.SH）不是公司股票，没有财报和个股研报。行情请用 stock_quote。"
        );
        assert_eq!(rig.about(tool, "510300").await.data["error"], "not_a_company");
    }
    assert_eq!(rig.asked(TENCENT), rig.server.requests().len());
}

#[tokio::test]
async fn an_argument_out_of_range_is_named_before_any_request() {
    let rig = Rig::start().await;
    for (tool, args, name) in [
        ("stock_news", json!({"limit": 21}), "limit"),
        ("stock_zt_pool", json!({"limit": 0}), "limit"),
        ("stock_zt_pool", json!({"date": "20260230"}), "date"),
        ("search_analyst_reports", json!({"symbol": "600519", "days": 0}), "days"),
        ("get_macro_data", json!({"indicator": "gold"}), "indicator"),
    ] {
        let outcome = rig.run(tool, args).await;
        assert!(!outcome.ok && outcome.text.contains(name), "{outcome:?}");
    }
    assert_eq!(rig.server.requests(), []);
}
