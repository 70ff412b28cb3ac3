//! `infra/package`, and the binary's life away from the checkout.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;
use xclaw_process::Sandbox;
use xclaw_testkit::product::Product;

use super::{BINARY, checkout, output, shipped, spawn};
use crate::files::tool;
use crate::{PRICE, QUESTION, assert_has, product};

/// Where bubblewrap works, the checkout is an empty folder for `binary`.
async fn away_from_the_checkout(product: &Product, binary: &Path) -> Command {
    if Sandbox::around(product.home()).await.is_err() {
        return product.command(binary);
    }
    let mut command = product.command(xclaw_process::find("bwrap").unwrap());
    command.args(["--die-with-parent", "--dev-bind", "/", "/", "--tmpfs"]);
    command.arg(checkout()).arg(binary);
    command
}

#[tokio::test]
async fn the_unpacked_package_does_the_main_job_and_carries_its_licences() {
    let out = TempDir::new().unwrap();
    let mut packing = Command::new(checkout().join("infra/package"));
    let archive = output(packing.args(["--binary", BINARY, "--out"]).arg(out.path())).await;
    let unpack = r#"sha256sum --check "$0.sha256" && tar --extract --file "$0""#;
    output(Command::new("sh").args(["-c", unpack, archive.trim()]).current_dir(&out)).await;
    let package = Path::new(archive.trim().strip_suffix(".tar.gz").unwrap());

    let product = product().await;
    fs::copy(package.join("xclaw.config.example.yaml"), product.home().join("xclaw.config.yaml"))
        .unwrap();
    let mut start = away_from_the_checkout(&product, &package.join("xclaw")).await;
    let server = product.listening(spawn(start.arg("start"))).await;

    assert_has(server.say("a", QUESTION).await, PRICE);
    let script = server.request(Method::GET, "/app.js").send().await.unwrap();
    assert!(script.text().await.unwrap() == shipped("page/dist/app.js"));
    let reference = json!({ "action": "read_reference", "filename": "sector-notes.md" });
    let read = tool(&server, "skill_stock_research", reference).await;
    let notes = shipped("skills/stock-research/references/sector-notes.md");
    assert_has(read["text"].as_str().unwrap(), notes.trim());
    let scan = tool(&server, "strategy_scan", json!({ "symbol": "600519" })).await;
    let strategies = fs::read_dir(checkout().join("skills/strategies")).unwrap().count();
    assert_eq!(scan["data"]["strategies"].as_array().map(Vec::len), Some(strategies), "{scan}");

    let read = |name| fs::read_to_string(package.join(name)).unwrap();
    assert_has(read("LICENSE"), "MIT");
    assert_has(read("completions/_xclaw"), "#compdef xclaw");
    let notices = read("THIRD-PARTY-LICENSES.txt");
    for work in ["BITSTREAM VERA", "SmartBear", "TradingView", "aws-lc-sys v", "(MPL-2.0)"] {
        assert!(notices.contains(work), "{work}");
    }
}

#[tokio::test]
async fn bash_completes_commands_and_options_and_other_shells_get_a_script() {
    let product = product().await;
    let complete = r#"source <("$0" completions bash)
        COMP_WORDS=(xclaw "$@") COMP_CWORD=$#
        _xclaw xclaw "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[@]}""#;

    for (typed, offered) in [
        (&["back"][..], "backtest\n"),
        (&["doctor", "--on"], "--online\n"),
        (&["quote", "--market", ""], "CN HK US\n"),
    ] {
        let mut bash = product.command("/bin/bash");
        assert_eq!(output(bash.args(["-c", complete, BINARY]).args(typed)).await, offered);
    }
    for shell in ["elvish", "fish", "powershell", "zsh"] {
        assert_has(product.run(&["completions", shell]).await.stdout, "backtest");
    }
    assert_has(product.run(&["completions", "cmd"]).await.stderr, "possible values: bash");
}

#[tokio::test]
async fn a_turn_and_a_backtest_fit_the_stack_that_windows_gives() {
    let product = product().await;
    let run = async |args: &[&str]| {
        let mut shell = product.command("/bin/sh");
        output(shell.args(["-c", r#"ulimit -s 1024 && exec "$0" "$@""#, BINARY]).args(args)).await
    };

    assert_has(run(&["chat", "-m", QUESTION]).await, PRICE);
    assert_has(run(&["backtest", "600519"]).await, "贵州茅台");
}
