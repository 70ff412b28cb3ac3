//! `xclaw backtest` and `/backtest`.

use serde_json::{Value, json};
use xclaw_testkit::product::Product;

use crate::{assert_has, product};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/synthetic_bars.csv");

async fn data(product: &Product, args: &[&str]) -> Value {
    let finished = product.run(&[&["backtest", "--json"], args].concat()).await;
    assert!(finished.ok, "{finished:?}");
    serde_json::from_str::<Value>(&finished.stdout).unwrap()["data"].take()
}

#[tokio::test]
async fn the_example_is_backtested_whole_with_no_request() {
    let product = product().await;
    let finished = product.run(&["backtest", "--csv", EXAMPLE]).await;
    for part in
        ["2024-01-02 至 2025-06-30，共 390 个交易日", "按A股主板股票的规则", "买入", "免责声明"]
    {
        assert_has(&finished.stdout, part);
    }
    assert!(finished.ok && product.market.requests().is_empty());
}

#[tokio::test]
async fn the_symbol_or_the_market_or_the_files_name_chooses_the_rules() {
    let product = product().await;
    std::fs::copy(EXAMPLE, product.home().join("688001_qfq.csv")).unwrap();
    for (args, expected) in [
        (&["--csv", "688001_qfq.csv"][..], json!(["688001.SH", "CN", 200])),
        (&["AAPL", "--csv", "688001_qfq.csv"], json!(["AAPL.US", "US", 1])),
        (&["--csv", EXAMPLE, "--market", "hk", "--lot-size", "500"], json!([null, "HK", 500])),
    ] {
        let data = data(&product, args).await;
        assert_eq!(json!([data["symbol"], data["market"], data["lot"]["least"]]), expected);
    }
    assert!(product.market.requests().is_empty());
}

#[tokio::test]
async fn a_file_gives_the_same_trades_however_it_was_saved() {
    let product = product().await;
    let example = std::fs::read_to_string(EXAMPLE).unwrap();
    let rows: Vec<_> =
        example.lines().skip(2).map(|row| row.replace(',', "\t").replace('-', "/")).collect();
    let rows: Vec<_> = rows.into_iter().rev().collect();
    let saved = format!(
        "\u{feff}日期\t开盘\t最高\t最低\t收盘\t成交量\r\n{}\r\n数据来源:样例",
        rows.join("\r\n")
    );
    std::fs::write(product.home().join("saved.txt"), saved).unwrap();
    let original = data(&product, &["--csv", EXAMPLE]).await;
    assert_ne!(original["trades"], json!([]));
    assert_eq!(data(&product, &["--csv", "saved.txt"]).await, original);
}

#[tokio::test]
async fn the_commission_is_a_setting_and_can_be_left_out() {
    let product = product().await.set("commission_rate_cn", 0).set("commission_min_cn", 12.5);
    assert_eq!(data(&product, &["--csv", EXAMPLE]).await["trades"][0]["commission"], 12.5);
    assert_eq!(data(&product, &["--csv", EXAMPLE, "--no-costs"]).await["fees"], 0);
}

#[tokio::test]
async fn a_bad_file_or_flag_fails_with_its_name() {
    let product = product().await;
    let bad =
        "date,open,high,low,close\n2025-01-02,1,1,1,1\n2025-01-03,1,1,1,一\n2025-01-06,1,1,1,1";
    std::fs::write(product.home().join("bad.csv"), bad).unwrap();
    for (args, cause) in [
        (&["--csv", "bad.csv"][..], "bad.csv：第 3 行"),
        (&["--csv", "absent.csv"], "cannot read absent.csv"),
        (&["--csv", EXAMPLE, "--fast-period", "30"], "fast_period（30）必须小于 slow_period（30）"),
        (&["--csv", EXAMPLE, "--start", "2025-07-01"], "（2024-01-02 至 2025-06-30）"),
        (&["--csv", EXAMPLE, "--cash", "nan"], "expected a number"),
        (&[], "<SYMBOL>"),
    ] {
        let finished = product.run(&[&["backtest"], args].concat()).await;
        assert!(!finished.ok, "{args:?}");
        assert_has(finished.stderr, cause);
    }
}

#[tokio::test]
async fn the_quick_command_and_the_command_line_agree() {
    let product = product().await;
    let command = data(&product, &["茅台", "--strategy", "macd", "--start", "2025-01-01"]).await;
    let quick = product.run(&["chat", "-m", "/backtest 茅台 macd 2025-01-01"]).await.stdout;
    assert_has(&quick, "贵州茅台（600519.SH）");
    assert_has(&quick, &format!("{:+.2}%（", command["total_return_pct"].as_f64().unwrap()));
    assert_has(product.run(&["chat", "-m", "/backtest"]).await.stdout, "用法");
}
