//! One backtest over 4,000 synthetic bars, here and in the `backtesting` package.
//!
//! `TEST_ORACLE_PYTHON=~/.cache/xclaw-tools/venv/bin/python cargo bench -p xclaw-finance --bench backtest`,
//! once `tests/run` has installed the package there.

#![allow(clippy::unwrap_used, clippy::expect_used)]

#[path = "../oracles/python.rs"]
mod python;
#[path = "../oracles/walk.rs"]
mod walk;

use std::hint::black_box;
use std::time::Instant;

use serde_json::json;
use xclaw_finance::Market;
use xclaw_finance::backtest::{self, Series, Strategy, Terms};
use xclaw_finance::rules::{Commission, Rules};

const BARS: usize = 4000;
const RUNS: usize = 21;
const CASH: f64 = 1e6;

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let bars = walk::bars(4, BARS);
    let strategy = Strategy::SmaCross { fast_period: 10, slow_period: 30 };
    let request =
        json!({"bars": bars, "strategies": [strategy], "cash": CASH, "first": 0, "runs": RUNS});
    let answers = python::ask(include_str!("../oracles/trades.py"), &request)
        .expect("TEST_ORACLE_PYTHON must name a Python that has the backtesting package");
    let theirs = answers[0]["seconds"].as_f64().unwrap();
    let fills = answers[0]["fills"].as_array().unwrap().len();
    println!("sma_cross over {BARS} bars, {fills} fills, median of {RUNS} runs");
    println!("  backtesting                    {:8.3} ms", theirs * 1e3);

    for (name, market, commission) in [
        ("xclaw, the same trades", Market::Us, None),
        ("xclaw, A-share rules and fees", Market::Cn, Some(Commission::usual(Market::Cn))),
    ] {
        let terms =
            Terms { rules: Rules::ordinary(market), initial_cash: CASH, commission, start: None };
        let once = || {
            let began = Instant::now();
            let series = Series::new(black_box(&bars).iter().map(|bar| (*bar, None)));
            let report = black_box(backtest::run(&series, strategy, &terms).unwrap());
            assert_eq!(report.fills.len(), fills);
            began.elapsed()
        };
        let mut times: Vec<_> = (0..RUNS).map(|_| once()).collect();
        times.sort();
        let ours = times[RUNS / 2].as_secs_f64();
        println!(
            "  {name:<31}{:8.3} ms, {:.0} times as fast (target 50)",
            ours * 1e3,
            theirs / ours
        );
    }
}
