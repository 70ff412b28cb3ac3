//! The `grep` tool over 50,000 synthetic files against ripgrep, each as a whole process.
//!
//! `cargo bench --bench grep [-- BINARY]`

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, assistant};

const FILES: usize = 50_000;
const MATCHES: usize = 100;
const RUNS: usize = 11;
const PATTERNS: [&str; 2] = ["settle_overdue", r"fn \w+_overdue_\d+"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let given = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let binary = fs::canonicalize(given.as_deref().unwrap_or(env!("CARGO_BIN_EXE_xclaw"))).unwrap();
    let product = Product::new(binary.to_str().unwrap(), ModelServer::start(assistant).await).await;
    let tree = product.home().join("tree");
    write_tree(&tree);
    println!("{FILES} files, median of {RUNS} (target: within 2 times ripgrep)");
    for pattern in PATTERNS {
        let args = json!({ "pattern": pattern }).to_string();
        let mut times = [const { Vec::new() }; 2];
        // In turns, so that a busy moment weighs on both alike.
        for _ in 0..RUNS {
            let started = Instant::now();
            let ours = product.run(&["tool", "run", "grep", &args, "--workspace", "tree"]).await;
            let between = Instant::now();
            let mut rg = Command::new("rg");
            rg.args(["--no-config", "--line-number", "--hidden", pattern]).current_dir(&tree);
            let theirs = rg.output().expect("ripgrep must be installed");
            times[1].push(between.elapsed());
            times[0].push(between - started);
            let theirs = String::from_utf8(theirs.stdout).unwrap();
            assert_eq!(matches(&theirs).len(), MATCHES);
            assert_eq!(matches(&ours.stdout), matches(&theirs), "{}", ours.stderr);
        }
        let [ours, theirs] = times.map(|mut times: Vec<Duration>| {
            times.sort();
            times[RUNS / 2].as_secs_f64() * 1000.0
        });
        let ratio = ours / theirs;
        println!("  {pattern:<22}{ours:>7.1} ms   ripgrep {theirs:>7.1} ms   {ratio:.2} times");
    }
}

fn matches(output: &str) -> Vec<&str> {
    let mut lines: Vec<_> = output.lines().filter(|line| line.contains(".rs:")).collect();
    lines.sort_unstable();
    lines
}

/// Files of 4 KB, 50 to a folder, and one more match that both must ignore.
fn write_tree(root: &Path) {
    for number in 0..FILES {
        let folder = root.join(format!("src/{}/{}", number / 1000, number / 50));
        fs::create_dir_all(&folder).unwrap();
        let function =
            |it| format!("/// 合计\nfn total_{number}_{it}(a: u32) -> u32 {{ a + {it} }}\n");
        let mut text: String = (0..70).map(function).collect();
        if number.is_multiple_of(FILES / MATCHES) {
            text += &format!("fn settle_overdue_{number}() {{}}\n");
        }
        fs::write(folder.join(format!("{number}.rs")), text).unwrap();
    }
    fs::create_dir(root.join(".git")).unwrap();
    fs::write(root.join(".gitignore"), "built.rs\n").unwrap();
    fs::write(root.join("built.rs"), "fn settle_overdue_0() {}\n").unwrap();
}
