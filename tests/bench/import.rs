//! What importing a long statement into SQLite costs the real binary, and viewing positions after it.
//!
//! `cargo bench --bench import`. It reads `/proc`, and so needs Linux.

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::Value;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, assistant, finish};

const SIZES: [usize; 2] = [10_000, 100_000];
const STOCKS: usize = 50;
const VIEWS: usize = 21;

struct Cost {
    import: Duration,
    view: Duration,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let (short, long) = (measure(SIZES[0]).await, measure(SIZES[1]).await);
    println!("ten times the rows");
    println!(
        "  import                   {:.1} times as long",
        long.import.div_duration_f64(short.import)
    );
    println!(
        "  viewing positions        {:.2} times as long",
        long.view.div_duration_f64(short.view)
    );
}

async fn measure(rows: usize) -> Cost {
    let product =
        Product::new(env!("CARGO_BIN_EXE_xclaw"), ModelServer::start(assistant).await).await;
    let file = statement(rows);
    std::fs::write(product.home().join("statement.xls"), &file).unwrap();
    println!("{rows} rows, {:.1} MiB", file.len() as f64 / f64::from(1 << 20));
    let (import, peak) = import(&product, rows).await;
    println!(
        "  import                   {:.2} s (target 5), peak {peak:.0} MiB (target 200)",
        import.as_secs_f64()
    );
    let (again, peak) = self::import(&product, 0).await;
    println!("  the same file again      {:.2} s, peak {peak:.0} MiB", again.as_secs_f64());

    let mut views = Vec::new();
    for _ in 0..VIEWS {
        let started = Instant::now();
        let viewed = product
            .run(&["tool", "run", "portfolio_manage", r#"{"action": "view"}"#, "--json"])
            .await;
        views.push(started.elapsed());
        assert_eq!(
            data(&viewed.stdout)["positions"].as_array().map(Vec::len),
            Some(STOCKS),
            "{viewed:?}"
        );
    }
    views.sort();
    let view = views[VIEWS / 2];
    println!(
        "  viewing positions        {:.1} ms, median of {VIEWS}\n",
        view.as_secs_f64() * 1000.0
    );
    Cost { import, view }
}

/// The time, and the peak memory in MiB as last seen before the process ended.
async fn import(product: &Product, added: usize) -> (Duration, f64) {
    let started = Instant::now();
    let child = product.spawn(&["import", "statement", "statement.xls", "--json"]);
    let status = format!("/proc/{}/status", child.id().unwrap());
    let peak_kib = || {
        let status = std::fs::read_to_string(&status).ok()?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let (mut finished, mut peak) = (std::pin::pin!(finish(child)), None);
    let finished = loop {
        tokio::select! {
            finished = &mut finished => break finished,
            () = tokio::time::sleep(Duration::from_millis(2)) => peak = peak_kib().or(peak),
        }
    };
    assert_eq!(data(&finished.stdout)["added"], added, "{finished:?}");
    (started.elapsed(), peak.expect("Linux's /proc") / 1024.0)
}

fn data(printed: &str) -> Value {
    serde_json::from_str::<Value>(printed).unwrap_or_default()["data"].take()
}

/// Synthetic trades in 通达信's layout: each stock is bought twice and partly sold, over and over.
fn statement(rows: usize) -> Vec<u8> {
    let mut text = "交收日期 成交时间 业务名称 证券代码 证券名称 成交价格 成交数量 成交金额 总费用 清算金额 资金本次余额 \
                    净佣金 印花税 过户费 清算费 交易规费 经手费 证管费 其他费 币种 成交编号 股东代码 资金帐号\r\n"
        .replace(' ', "\t");
    let mut balance = 1_000_000_000;
    for row in 0..rows {
        let (day, minute, stock) = (row / STOCKS, row % STOCKS, 600_000 + row % STOCKS);
        let date = format!("{}{:02}{:02}", 2015 + day / 240, 1 + day / 20 % 12, 1 + day % 20);
        let gross = 1000 + (row * 7 % 500) as i64;
        let (operation, net) =
            if day % 3 == 2 { ("证券卖出", gross - 5) } else { ("证券买入", -gross - 5) };
        balance += net;
        write!(
            text,
            "=\"{date}\"\t=\"10:{minute:02}:00\"\t=\"{operation}\"\t=\"{stock}\"\t=\"示例股份\"\t{:.3}\t100\t{gross}.000\t5.00\t\
             {net}.000\t{balance}.000\t5.000\t{}=\"人民币\"\t=\"{row:010}\"\t=\"A000000001\"\t=\"000000000001\"\t\r\n",
            gross as f64 / 100.0,
            "0.000\t".repeat(7),
        )
        .unwrap();
    }
    encoding_rs::GBK.encode(&text).0.into()
}
