//! Dossiers on the stand-in's synthetic figures.

mod measures;

use std::collections::HashSet;

use futures::future::join_all;
use jiff::civil::{Date, date};
use serde_json::json;
use xclaw_agent::Registry;
use xclaw_testkit::market::Fault;
use xclaw_testkit::market::research::{DATACENTER, NOTICES};
use xclaw_testkit::model::ModelServer;

use super::tools::NAMES;
use super::*;
use crate::rig::{NOW, Rig};

async fn open(rig: &Rig, symbol: &str, as_of: Option<Date>) -> Arc<Dossier> {
    Dossier::open(&rig.research, symbol, as_of).await.unwrap()
}

/// Every exhibit, asked for at once.
async fn everything(dossier: &Dossier) -> String {
    let all = join_all(NAMES.iter().map(|name| dossier.exhibit(name))).await;
    let text = all.into_iter().map(|it| it.unwrap().text).collect::<Vec<_>>().join("\n\n");
    assert!(!["无法生成", "None", "none"].iter().any(|flaw| text.contains(flaw)), "{text}");
    text
}

#[tokio::test]
async fn each_data_set_is_fetched_once_even_if_it_fails() {
    let rig = Rig::start().await;
    rig.server.fail(NOTICES, Fault::Status(503));
    let dossier = open(&rig, "600519", None).await;
    // The valuation comes from the same address as the quote that opened the dossier.
    let opening = rig.server.requests().len();
    let (text, again) = tokio::join!(everything(&dossier), everything(&dossier));
    rig.clock.advance(std::time::Duration::from_secs(3600));
    assert_eq!((&text, &text), (&again, &everything(&dossier).await));
    let requests = rig.server.requests().split_off(opening);
    let distinct: HashSet<_> = requests.iter().map(|it| (&it.host, &it.target)).collect();
    assert_eq!(distinct.len(), requests.len(), "{requests:?}");
    assert_eq!(dossier.price_line, "1234.56 元，+2.88%（2026-03-02 收盘，来源：腾讯财经）");
    assert!(text.contains("未能获取公告") && text.contains("公告未能核查"), "{text}");
    assert!(text.chars().count() < 8_000, "{text}");
}

#[tokio::test]
async fn every_kind_of_security_has_every_tool() {
    let rig = Rig::start().await;
    for symbol in ["00700", "AAPL", "510300", "sh000001"] {
        let dossier = open(&rig, symbol, None).await;
        everything(&dossier).await;
        let tools = Registry::of_only(dossier.tools(&["analyze_trend"]));
        assert!(!tools.contains("search_news"));
        let outcome = tools.run("analyze_trend", Default::default(), &rig.context("me")).await;
        assert_eq!(outcome.unwrap().text, dossier.exhibit("analyze_trend").await.unwrap().text);
    }
}

#[tokio::test]
async fn nothing_later_than_as_of_shows() {
    let rig = Rig::start().await;
    let day = date(2026, 2, 26);
    let text = everything(&*open(&rig, "600519", Some(day)).await).await;
    let later = [
        "2026-02-27",
        "2026-03",
        "1234.56",
        "发布新品",
        "传闻",
        "预言",
        "章程",
        "样例点评",
        "市盈率",
    ];
    for word in later {
        assert!(!text.contains(word), "{word} in {text}");
    }
    for word in ["旧闻", "样例深度", "是否被 ST 未知", "2026-02-26 收盘"] {
        assert!(text.contains(word), "no {word} in {text}");
    }
    let future = Dossier::open(&rig.research, "600519", Some(date(2026, 3, 3))).await;
    assert_eq!(future.err().unwrap().data["error"], "future_date");
    let gone = open(&rig, "603005", Some(date(2025, 6, 3))).await;
    assert_eq!((gone.listing.name.as_str(), gone.flags().await.grave), ("样例", Vec::new()));
}

#[tokio::test]
async fn a_statement_counts_from_its_publication() {
    let rig = Rig::start().await;
    let row = |end, published: Option<&str>| json!({"SECUCODE": "600519.SH", "REPORT_DATE": end, "NOTICE_DATE": published, "TOTALOPERATEREVE": 9});
    let rows = [
        row("2025-09-30 00:00:00", Some("2025-10-30 00:00:00")),
        row("2025-06-30 00:00:00", None),
        row("2025-03-31 00:00:00", Some("2025-04-30 00:00:00")),
    ];
    let reply = json!({"result": {"pages": 1, "data": rows}, "success": true, "code": 0});
    rig.server.replay(DATACENTER, reply.to_string());
    for (day, expected) in [(30, &[9, 3][..]), (29, &[3])] {
        let dossier = open(&rig, "600519", Some(date(2025, 10, day))).await;
        let statements = dossier.fundamentals().await.unwrap().statements.as_ref().unwrap();
        let months: Vec<_> =
            statements.value.periods.iter().map(|it| it.period_end.month()).collect();
        assert_eq!(months, expected);
    }
}

#[tokio::test]
async fn a_later_dividend_and_split_leave_the_bars_as_they_traded() {
    let rig = Rig::start().await;
    for symbol in ["300750", "AAPL"] {
        let history = &open(&rig, symbol, Some(date(2025, 6, 3))).await.history;
        for (bar, raw) in history.bars.iter().zip(history.raw_closes.as_ref().unwrap()) {
            // The stand-in's price is near 200 after a split of three for one.
            assert!((bar.close - raw).abs() < 0.02 && bar.close > 450.0, "{bar:?} {raw}");
        }
    }
}

#[tokio::test]
async fn without_a_usable_price_there_is_no_dossier() {
    let rig = Rig::start().await;
    rig.save("601318.csv", "date,open,high,low,close\n2025-02-27,9,9,9,9\n2025-02-28,9,9,9,9\n");
    rig.server.fail_all_but(&[], Fault::Status(503));
    for symbol in ["600519", "601318"] {
        let error = Dossier::open(&rig.research, symbol, None).await.err().unwrap();
        assert_eq!(error.data["error"], "no_data", "{error}");
    }
}

#[tokio::test]
async fn tools_that_quote_strangers_are_marked_for_the_fence() {
    let rig = Rig::start().await;
    let tools = Registry::of_only(open(&rig, "600519", None).await.tools(NAMES));
    let mut marked = Vec::new();
    for name in NAMES {
        let outcome = tools.run(name, Default::default(), &rig.context("me")).await.unwrap();
        if outcome.untrusted_chars == outcome.text.chars().count() {
            marked.push(*name);
        }
    }
    assert_eq!(marked, ["search_news", "search_analyst_reports", "analyze_risk"]);
}

#[tokio::test]
async fn the_analysts_backtest_agrees_with_the_tool_on_the_users_commission() {
    let mut seen = Vec::new();
    for settings in [json!({}), json!({"commission_rate_cn": 0.005})] {
        let rig = Rig::with(NOW, ModelServer::scripted(Vec::new()).await, settings).await;
        let text = open(&rig, "600519", None).await.exhibit("run_backtest").await.unwrap().text;
        let args = json!({"symbol": "600519", "strategy": "macd", "chart": false});
        let gain = rig.run("stock_backtest", args).await.data["total_return_pct"].as_f64().unwrap();
        assert!(text.contains(&format!("MACD(12,26,9)：收益 {gain:+.2}%")), "{gain}: {text}");
        seen.push(gain);
    }
    assert!(seen[1] < seen[0], "{seen:?}");
}

#[tokio::test]
async fn the_measures_are_ordinary_tools_too() {
    let rig = Rig::start().await;
    let risk = rig.run("analyze_risk", json!({"symbol": "002001"})).await;
    assert_eq!(risk.data["grave"], json!(["停牌中"]), "{risk:?}");
    let score = rig.run("calculate_score", json!({"symbol": "茅台", "as_of": "2026-02-26"})).await;
    assert!(
        score.text.contains(&format!("总分 {}/100", score.data["score"]["total"])),
        "{score:?}"
    );
    let trend = rig.run("analyze_trend", json!({"symbol": "茅台", "as_of": "2026-02-30"})).await;
    assert!(!trend.ok && trend.text.contains("as_of"), "{trend:?}");
    let args = json!({"symbol": "601318", "capital": 200_000, "stop": 48});
    let position = rig.run("calculate_position", args).await;
    let line = "可买 600 股（份），金额 30600.00 元，占资金 15.30%；止损时亏损 1800.00 元。";
    assert!(position.text.contains(line), "{position:?}");
}
