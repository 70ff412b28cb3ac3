//! Who is answered, and with what.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use reqwest::Method;
use serde_json::json;
use xclaw_core::Principal;
use xclaw_core::repo::files;
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::{IMAGE, shown};
use xclaw_testkit::product::{assistant, question, send};
use xclaw_testkit::{Gate, TestClock};

use super::{nth, on_each, say, stand_in};
use crate::hosted::Hosted;
use crate::{PRICE, QUESTION, assert_has, product, product_with, slow_product};

/// The stand-ins sign with the real time.
pub(super) fn clock() -> Arc<TestClock> {
    let clock = TestClock::at("1970-01-01T00:00:00Z");
    clock.advance(SystemTime::UNIX_EPOCH.elapsed().unwrap());
    clock
}

#[tokio::test]
async fn a_question_is_answered_with_a_quote_and_a_chart_goes_as_an_image() {
    let model = |seen: &_| match question(seen) {
        "画图" if seen.last_results().is_empty() => {
            Answer::call("stock_history", json!({"symbol": "茅台"}))
        }
        "画图" => Answer::text("见图。"),
        _ => assistant(seen),
    };
    on_each(model, async |platform, product| {
        let server = product.start().await;
        say(platform, server.url(), 1, QUESTION).await;
        assert_has(nth(platform, 1).await, PRICE);
        say(platform, server.url(), 2, "画图").await;
        say(platform, server.url(), 3, "好").await;
        assert_eq!(
            shown(platform, "lin", 4).await[1..],
            ["见图。", IMAGE, "答：好"],
            "{}",
            platform.name()
        );
    })
    .await;
}

#[tokio::test]
async fn one_message_that_comes_again_and_again_across_restarts_is_answered_once() {
    on_each(assistant, async |platform, product| {
        let (clock, message) = (clock(), platform.message("lin", 7, "你好"));
        // The others refuse a signature that old, and never send one.
        let longest = if platform.name() == "feishu" { 6 * 3600 } else { 6 * 60 };
        for pause in [0, 15, longest] {
            clock.advance(Duration::from_secs(pause));
            let hosted = Hosted::start(&product, &clock).await;
            assert_eq!(message.send(hosted.webhooks.url()).await.0, 200, "{}", platform.name());
            hosted.drain().await;
        }
        assert_eq!(platform.shown("lin"), ["答：你好"], "{}", platform.name());
        assert_eq!(product.model.requests().len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_picture_lands_in_its_owners_files_and_comes_with_the_turn() {
    on_each(assistant, async |platform, product| {
        let hosted = Hosted::start(&product, &clock()).await;
        let picture = b"\xff\xd8\xff\xe0 a picture";
        platform.picture("lin", 1, picture).send(hosted.webhooks.url()).await;
        hosted.drain().await;

        let owner = Principal::platform(platform.name(), false).owner("lin").unwrap();
        let ids = files::list(hosted.app.db(), &owner).await.unwrap();
        assert_eq!(hosted.app.file(&owner, &ids[0]).await.unwrap().unwrap(), picture);
        assert_has(product.model.requests()[0].last_user_text(), "[附件：图片1.jpg]");
        assert_eq!(product.model.requests()[0].messages[0].images, [picture]);
        let listed = hosted.app.run_tool(owner, "list_files", Default::default()).await.unwrap();
        assert_eq!(listed.data["files"][0]["path"], "图片1.jpg");
    })
    .await;
}

#[tokio::test]
async fn a_stalled_model_holds_up_neither_the_acknowledgement_nor_a_stop() {
    let (platform, gate) = (stand_in("feishu").await, Gate::new());
    let product = slow_product(&gate).await.with_settings(platform.settings());
    let server = product.start().await;
    say(&*platform, server.url(), 1, "慢慢想").await;
    gate.reached().await;
    say(&*platform, server.url(), 2, "/stop").await;
    say(&*platform, server.url(), 3, "在吗").await;
    let mut replies = shown(&*platform, "lin", 3).await;
    replies.sort();
    assert_eq!(replies, ["已停止。", "已停止当前的回答。", "答：在吗"]);
}

#[tokio::test]
async fn an_interim_message_arrives_before_the_reply_and_on_the_web_in_the_stream() {
    let model = |seen: &xclaw_testkit::model::Seen| match seen.last_results() {
        [] => Answer::call("message", json!({"content": "正在查询"})),
        [result, ..] => Answer::text(format!("完成 {}", result.is_error)),
    };
    on_each(model, async |platform, product| {
        let server = product.start().await;
        say(platform, server.url(), 1, "查").await;
        assert_eq!(
            shown(platform, "lin", 2).await,
            ["正在查询", "完成 false"],
            "{}",
            platform.name()
        );
    })
    .await;
    let product = product_with(model).await;
    let server = product.start().await;
    let stream = server.post("/api/chat/stream", json!({"message": "查"})).send().await.unwrap();
    assert_has(stream.text().await.unwrap(), "正在查询");
}

#[tokio::test]
async fn a_stranger_is_refused_with_the_id_to_configure_and_an_administrator_is_known() {
    on_each(assistant, async |platform, product| {
        let name = platform.name();
        let product = product.set(&format!("{name}_allowed_users"), "wang").set(
            "control_chat_ids",
            format!("{name}:boss,elsewhere:wang,{}", if name == "wecom" { "" } else { "WANG" }),
        );
        let server = product.start().await;
        for (id, (chat, text)) in
            (1..).zip([("lin", "你好"), ("wang", "/whoami"), ("boss", "/whoami")])
        {
            platform.message(chat, id, text).send(server.url()).await;
        }
        let refusal = nth(platform, 1).await;
        assert!(
            refusal.contains("lin") && refusal.contains(&format!("{name}_allowed_users")),
            "{refusal}"
        );
        assert_has(&shown(platform, "wang", 1).await[0], "普通用户");
        let identity = shown(platform, "boss", 1).await.remove(0);
        assert!(
            identity.contains("身份：管理员") && identity.contains(&format!("{name}:boss")),
            "{identity}"
        );
        assert_eq!(product.model.requests().len(), 0);
    })
    .await;
}

#[tokio::test]
async fn a_webhook_takes_the_token_free_access_of_loopback_away() {
    let platform = stand_in("qq").await;
    let product = product().await.with_settings(platform.settings());
    let server = product.start().await;
    assert_eq!(send(server.message("a", "你好")).await.0, 401);
    assert_eq!(send(server.request(Method::POST, "/webhook/feishu")).await.0, 503);
    let oversized = server.request(Method::POST, "/webhook/qq").body("x".repeat((1 << 20) + 1));
    assert_eq!(send(oversized).await.0, 413);
}

#[tokio::test]
async fn a_spent_budget_and_an_overlong_message_are_explained() {
    let platform = stand_in("feishu").await;
    let product = product().await.with_settings(platform.settings()).set("daily_token_budget", 1);
    let server = product.start().await;
    for (id, text) in (1..).zip(["你好", "再说一句", &"长".repeat(90_000)]) {
        say(&*platform, server.url(), id, text).await;
    }
    assert_has(nth(&*platform, 2).await, "daily_token_budget");
    assert_has(nth(&*platform, 3).await, "256 KiB");
}
