//! `xclaw chat` at a keyboard and in a pipe.

mod screen;
mod workspace;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;

use self::screen::Screen;
use crate::{PRICE, QUESTION, assert_has, product, scripted, slow_product};

#[tokio::test]
async fn wide_characters_are_edited_whole_and_a_paste_is_one_message() {
    let product = product().await;
    let mut screen = Screen::open(&product, &["chat"]);

    screen.types("贵州矛台\u{1b}[D").await;
    screen.shows("\u{1b}[2D").await;
    screen.press("\u{7f}茅\r");
    screen.shows("答：贵州茅台").await;
    screen.asks("\u{1b}[200~甲\r乙\u{1b}[201~", "答：甲\r\n乙").await;
    screen.leaves().await;

    assert_eq!(product.model.requests().len(), 2);
}

#[tokio::test]
async fn history_outlives_the_run_keeps_no_keys_and_goes_with_its_owner() {
    let product = product().await;
    let mut first = Screen::open(&product, &["chat"]);
    first.asks("第一句", "答：第一句").await;
    first.types("/push add 群 not-an-address SECinvented\r").await;
    first.leaves().await;

    let mut second = Screen::open(&product, &["chat"]);
    second.asks("\u{1b}[A", "答：第一句").await;
    second.leaves().await;

    let mut files = fs::read_dir(product.home().join("xclaw.data/history")).unwrap();
    let file = files.next().unwrap().unwrap().path();
    assert!(!fs::read_to_string(&file).unwrap().contains("SECinvented"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(product.run(&["delete", "--chat-id", "web_default", "--yes"]).await.ok);
    assert!(!file.exists());
}

#[tokio::test]
async fn ctrl_c_stops_the_answer_or_drops_the_line_and_the_program_goes_on() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let mut screen = Screen::open(&product, &["chat"]);

    screen.types("慢\r").await;
    gate.reached().await;
    screen.press("\u{3}");
    screen.shows("已停止").await;
    screen.types("不要了\u{3}").await;
    screen.asks("在吗", "答：在吗").await;
    screen.leaves().await;
}

#[tokio::test]
async fn the_commands_measure_compact_save_and_resume() {
    let product = product().await;
    product.run(&["chat", "--conversation", "旧", "-m", "以前的话"]).await;
    let mut screen = Screen::open(&product, &["chat"]);

    assert_has(screen.asks("/help", "/quote").await, "/compact");
    screen.asks("/model", "模型：deepseek/").await;
    screen.asks("/compact", "没有可以压缩的内容").await;
    assert_has(screen.asks(QUESTION, PRICE).await, "stock_quote done");
    screen.asks("/tokens", "上下文：4 条消息").await;
    screen.asks("/compact", "上下文已压缩").await;
    screen.asks("/tokens", "上下文：1 条消息").await;
    screen.asks("然后呢", "答：然后呢").await;
    let context = product.model.requests().pop().unwrap().body["messages"].to_string();
    assert!(context.contains("之前聊过几个问题。") && !context.contains(PRICE), "{context}");

    screen.asks("/save 对话.md", "已保存到").await;
    screen.asks("/save 对话.md", "already exists").await;
    let saved = fs::read_to_string(product.home().join("对话.md")).unwrap();
    assert!(saved.contains(PRICE) && !saved.contains("已压缩"), "{saved}");

    screen.asks("/resume 9", "there is no conversation 9").await;
    screen.asks("/resume", "以前的话").await;
    screen.asks("/resume 2", "XClaw：答：以前的话").await;
    screen.asks("接着说", "答：接着说").await;
    assert_has(&product.model.requests().pop().unwrap().body["messages"], "以前的话");

    screen.types("记住：不追高\r").await;
    screen.asks("/mem", "不追高").await;
    screen.types("/exit\r").await;
    assert!(screen.succeeds().await);
}

#[tokio::test]
async fn a_compaction_that_fails_says_so_and_loses_nothing() {
    let product = scripted(vec![Answer::text("好"), Answer::error(401, "{}")]).await;
    product.run(&["chat", "-m", "你好"]).await;

    let failed = product.run(&["chat", "-m", "/compact"]).await;

    assert!(!failed.ok);
    assert_has(failed.stderr, "上下文保持不变");
    assert_has(product.run(&["chat", "-m", "/tokens"]).await.stdout, "上下文：2 条消息");
}

#[tokio::test]
async fn piped_input_joins_the_message_and_only_the_answer_comes_out() {
    let step = Answer::text("我先查一下。")
        .and_call("stock_quote", serde_json::json!({ "symbol": "600519" }));
    let product = scripted(vec![step, Answer::text("好")]).await;

    let run = product.run_with_input(&["chat", "-m", "总结"], "\u{feff}甲\r\n乙\r\n").await;
    let binary = product.run_with_input(&["chat", "-m", "总结"], "ELF\0\0\0\u{1}").await;

    assert_eq!((run.ok, run.stdout.as_str()), (true, "好\n"));
    assert_has(product.model.requests()[0].last_user_text(), "总结\n\n甲\n乙\n");
    assert_eq!((binary.ok, product.model.requests().len()), (false, 2));
}

#[tokio::test]
async fn doctor_tries_the_loop_and_the_tools_without_a_key_and_can_fail() {
    let product = product().await.set("api_key", "");
    let doctor = product.run(&["doctor"]).await;
    assert!(doctor.ok, "{doctor:?}");
    for line in ["ok    loop", "ok    workspace", " sandbox "] {
        assert_has(&doctor.stdout, line);
    }

    let nowhere = product.home().join("missing").display().to_string();
    let product = product.with_variables([("TMPDIR".into(), nowhere)].into());
    assert_has(product.run(&["doctor"]).await.stdout, "FAIL  loop");
}
