//! What is checked and said of the user's own bars. The figures are synthetic.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::json;
use xclaw_agent::{Registry, ToolOutcome};
use xclaw_core::http::Http;
use xclaw_market::MarketData;
use xclaw_tools::BarsFile;

use crate::stock_backtest::{assert_says, csv};
use crate::{Rig, pick};

/// Six days from 2024-06-03 to 2024-06-10, with `code` in a column.
fn coded(code: &str) -> String {
    csv(&[(10.0, 10.1); 6])
        .replace("volume", "volume,股票代码")
        .replace(",1000", &format!(",1000,{code}"))
}

fn system_time(time: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::from_secs(time.parse::<Timestamp>().unwrap().as_second() as u64)
}

impl Rig {
    async fn backtest_file(&self, name: &str, content: String, saved: Option<&str>) -> ToolOutcome {
        let modified = saved.map(system_time);
        let file = BarsFile { name: name.into(), content: content.into(), modified };
        let settings = xclaw_core::settings::MarketSettings {
            relay_url: self.server.url().parse().ok(),
            ..Default::default()
        };
        let market = Arc::new(MarketData::new(Http::default(), &settings, self.context.db.clone()));
        let skill = xclaw_tools::backtest_of(file, market, Default::default());
        let args = json!({"symbol": "", "fast_period": 1, "slow_period": 2, "chart": false});
        let registry = Registry::new(vec![skill], &["investment".into()]);
        registry
            .run("stock_backtest", serde_json::from_value(args).unwrap(), &self.context)
            .await
            .unwrap()
    }
}

#[tokio::test]
async fn the_code_in_a_file_names_its_security_and_must_not_be_anothers() {
    let rig = Rig::start().await;
    for (code, symbol) in [("300750", "300750.SZ"), ("858", "000858.SZ")] {
        let outcome = rig.backtest_file("akshare.csv", coded(code), None).await;
        assert_eq!(outcome.data["symbol"], symbol);
    }
    rig.save("000858.csv", coded("300750"));
    for outcome in [
        rig.run("stock_history", json!({"symbol": "000858"})).await,
        rig.backtest_file("000858.csv", coded("300750"), None).await,
    ] {
        assert!(!outcome.ok);
        assert_says(&outcome, &["文件里的代码是 300750，不是 000858.SZ"]);
    }
}

#[tokio::test]
async fn a_row_from_the_future_is_refused() {
    let rig = Rig::start().await;
    rig.save("600000.csv", csv(&[(10.0, 10.1); 6]) + "2062-06-12,1,1,1,1,1\n");
    let outcome = rig.run("stock_history", json!({"symbol": "600000"})).await;
    assert!(!outcome.ok);
    assert_says(&outcome, &["2062-06-12，晚于今天"]);
}

#[tokio::test]
async fn a_bar_saved_during_its_session_stays_unfinished() {
    let rig = Rig::at("2024-06-11T20:00:00+08:00").await;
    let bars = csv(&[(10.0, 10.1); 7]);
    rig.save("600000.csv", &bars);
    let path = rig.folder.path().join("bars/600000.csv");
    for (saved, unfinished) in [("2024-06-11T10:30+08:00", true), ("2024-06-11T18:00+08:00", false)]
    {
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(system_time(saved)).unwrap();
        let shown = rig.run("stock_indicators", json!({"symbol": "600000"})).await;
        let tested = rig.backtest_file("600000.csv", bars.clone(), Some(saved)).await;
        assert_eq!([&shown.data["unfinished"], &tested.data["unfinished"]], [unfinished; 2]);
    }
}

#[tokio::test]
async fn a_gap_an_assumed_unit_and_suspensions_are_told_by_every_tool() {
    let rig = Rig::start().await;
    let days = [&[(10.0, 10.1); 6][..], &[(10.1, 10.1), (5.0, 5.1)]].concat();
    // Only the last day has a volume, and only the one before it stood still.
    let bars = csv(&days).replacen(",1000", ",0", 7);
    rig.save("600000.csv", &bars);
    for outcome in [
        rig.run("stock_indicators", json!({"symbol": "600000"})).await,
        rig.backtest_file("600000.csv", bars, None).await,
    ] {
        assert_says(
            &outcome,
            &["2024-06-12 大幅低开", "没有注明成交量的单位", "有 1 根K线没有成交"],
        );
        assert_eq!(pick(&outcome, &["bars", "suspended_bars"]), json!([7, 1]));
    }
}
