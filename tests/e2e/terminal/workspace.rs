//! Confirming calls, and a workspace's own conversations.

use std::fs;

use serde_json::json;
use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;
use xclaw_testkit::product::{Product, finish, signal};

use super::screen::Screen;
use crate::{assert_has, product, product_with, slow_product};

const CHAT: [&str; 3] = ["chat", "--workspace", "repo"];
const ASKED: &str = "Allow? [y/N] ";

fn with_repo(product: Product) -> Product {
    fs::create_dir(product.home().join("repo")).unwrap();
    product
}

#[tokio::test]
async fn only_a_yes_typed_after_the_question_lets_a_write_through() {
    let gate = Gate::new();
    let held = gate.clone();
    let write = json!({ "path": "a.txt", "content": "甲\u{1b}[2K\n" });
    let product = product_with(move |seen| match seen.last_results() {
        [] => Answer::call("write_file", write.clone()).held(held.clone()),
        [result, ..] => Answer::text(format!("结果：{}", result.text.contains("用户拒绝"))),
    });
    let product = with_repo(product.await);
    let file = product.home().join("repo/a.txt");
    let mut screen = Screen::open(&product, &CHAT);

    screen.types("写\r").await;
    gate.reached().await;
    screen.press("y\ry");
    screen.shows("y\r\ny").await;
    gate.open();
    assert_has(screen.shows(ASKED).await, "+甲\\u{1b}[2K");
    screen.press("\r");
    screen.shows("结果：true").await;
    for no in ["n\r", "y\u{3}"] {
        screen.asks("再写", ASKED).await;
        screen.press(no);
        screen.shows("结果：true").await;
    }
    assert!(!file.exists());

    screen.asks("写吧", ASKED).await;
    screen.press("y\r");
    screen.shows("结果：false").await;
    screen.leaves().await;
    assert_eq!(fs::read_to_string(file).unwrap(), "甲\u{1b}[2K\n");
}

#[tokio::test]
async fn tool_run_asks_at_a_terminal_and_a_pipe_cannot_answer() {
    let product = with_repo(product().await);
    let write = r#"{"path": "a.txt", "content": "甲"}"#;
    let args = ["tool", "run", "write_file", write, "--workspace", "repo"];

    let piped = product.run_with_input(&args, "y\n").await;
    assert_has(piped.stderr, "没有人可以确认");
    assert!(!product.home().join("repo/a.txt").exists());

    let mut screen = Screen::open(&product, &args);
    screen.shows(ASKED).await;
    screen.press("y\r");
    assert!(screen.succeeds().await);
    assert!(product.home().join("repo/a.txt").exists());
}

#[tokio::test]
async fn a_workspace_has_conversations_of_its_own() {
    let product = with_repo(product().await);
    product.run(&["chat", "-m", "我的持仓"]).await;
    product.run_with_input(&CHAT, "这个仓库\n").await;
    assert!(!product.model.requests()[1].body["messages"].to_string().contains("我的持仓"));

    let theirs = product.run_with_input(&CHAT, "/resume\n").await.stdout;
    let mine = product.run(&["chat", "-m", "/resume"]).await.stdout;

    assert!(theirs.contains("这个仓库") && !theirs.contains("我的持仓"), "{theirs}");
    assert!(mine.contains("我的持仓") && !mine.contains("这个仓库"), "{mine}");
}

#[tokio::test]
async fn a_turn_that_is_cut_off_is_not_finished_without_its_tools() {
    let gate = Gate::new();
    let product = with_repo(slow_product(&gate).await);
    let mut child = product.spawn(&[&CHAT[..], &["--conversation", "main", "-m", "慢"]].concat());
    drop(child.stdin.take());
    gate.reached().await;

    signal(&child, "KILL").await;
    finish(child).await;
    gate.open();

    // It waits for the lease to lapse, and then finds the turn.
    assert_eq!(product.run(&["chat", "-m", "在吗"]).await.stdout, "答：在吗\n");
    let requests = product.model.requests();
    assert_eq!((requests.len(), requests[1].messages[1].text.as_str()), (2, "已停止。"));
}
