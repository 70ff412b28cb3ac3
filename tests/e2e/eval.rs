//! `xclaw eval`, through the real binary.

use std::fs;

use serde_json::{Value, json};
use xclaw_testkit::model::Answer;

use crate::{assert_has, product_with};

const SET: &str = "name: mine
tasks:
  - id: right
    prompt: 几股？
    setup: [{tool: write_memory, arguments: {content: 评测写的}}]
    expect: {numbers: [{value: 600}]}
  - {id: wrong, prompt: 几股？, expect: {numbers: [{value: 700}]}}
";

#[tokio::test]
async fn an_evaluation_scores_traces_and_fails_without_touching_the_users_data() {
    let product = product_with(|_| Answer::text("600 股")).await;
    let path = |name| product.home().join(name).display().to_string();
    let (set, traces) = (path("mine.yaml"), path("traces.jsonl"));
    fs::write(&set, encoding_rs::GBK.encode(&SET.replace('\n', "\r\n")).0).unwrap();

    let all = product.run(&["eval", &set, "--json", "--traces", &traces, "--ablate", "plan"]).await;
    assert!(!all.ok);
    let report: Value = serde_json::from_str(&all.stdout).unwrap();
    assert_eq!(report["runs"][0]["score"]["passed"], 1);
    assert_eq!(report["runs"][0]["tasks"][1]["faults"], json!(["the answer lacks 700 ± 0"]));
    assert_eq!(report["runs"][1]["without"], "plan");
    assert_eq!(fs::read_to_string(traces).unwrap().lines().count(), 4);

    let one = product.run(&["eval", &set, "--task", "right"]).await;
    assert!(one.ok, "{}", one.stderr);
    assert_has(one.stdout, "1 of 1 passed");
    assert_has(product.run(&["tool", "run", "read_memory"]).await.stdout, "还没有笔记");

    fs::write(&set, SET.replace("numbers: [{value: 600}]", "not_called: [{tool: x}]")).unwrap();
    assert_has(product.run(&["eval", &set]).await.stderr, "task `right` cannot run: `expect`");
}
