//! Replies that are long, refused or cut off.

use std::time::Duration;

use xclaw_channels::Incoming;
use xclaw_channels::outbox::Outbox;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::platforms::eventually;
use xclaw_testkit::product::assistant;

use super::conversation::clock;
use super::{nth, on_each, say, stand_in};
use crate::hosted::Hosted;
use crate::{assert_has, product};

const PARAGRAPHS: usize = 100;

/// 30 KB of Chinese with six tables in it, and every way to mention everyone.
fn long_reply(_: &Seen) -> Answer {
    let paragraph = |n: usize| {
        let table = match n % 17 {
            0 => format!("\n\n| 名称 | 权重 |\n|---|---|\n| 表{n}号 | 12.5 |"),
            _ => String::new(),
        };
        format!("第{n}段：{}{table}\n\n", "贵州茅台今日收涨。".repeat(11))
    };
    let everyone =
        "<at user_id=\"all\"></at> <at id=all></at> <@all> <qqbot-at-everyone /> @everyone 完";
    Answer::text((0..PARAGRAPHS).map(paragraph).collect::<String>() + everyone)
}

#[tokio::test]
async fn a_long_reply_arrives_whole_in_order_and_within_each_limit() {
    on_each(long_reply, async |platform, product| {
        let name = platform.name();
        let server = product.start().await;
        say(platform, server.url(), 1, "写长一点").await;
        // A quota that cuts the reply short says how to get the rest.
        let (mut id, mut asked_at) = (1, 0);
        let whole = loop {
            let shown = eventually(|| {
                let shown = platform.shown("lin");
                let last = shown.last().filter(|_| shown.len() > asked_at)?;
                (last.ends_with('完') || (name == "wechat_mp" && last.contains("继续")))
                    .then_some(shown)
            });
            let shown = shown.await;
            if shown.last().unwrap().ends_with('完') {
                break shown.concat();
            }
            (id, asked_at) = (id + 1, shown.len());
            say(platform, server.url(), id, "继续").await;
        };
        let places = (0..PARAGRAPHS)
            .map(|n| whole.find(&format!("第{n}段")).unwrap_or_else(|| panic!("{name} {n}")));
        assert!(places.is_sorted(), "{name}");
        assert_eq!(whole.matches("贵州茅台今日收涨。").count(), PARAGRAPHS * 11, "{name}");
        assert_eq!(whole.matches("12.5").count(), 6, "{name}");
        for mention in ["<at ", "<@", "<qqbot-", "@everyone"] {
            assert!(!whole.contains(mention), "{name}: {mention}");
        }
        assert_eq!(product.model.requests().len(), 1, "{name}");
    })
    .await;
}

#[tokio::test]
async fn an_error_inside_http_200_keeps_the_reply_for_the_next_message() {
    on_each(assistant, async |platform, product| {
        let hosted = Hosted::start(&product, &clock()).await;
        platform.refuse_next();
        say(platform, hosted.webhooks.url(), 1, "一").await;
        hosted.drain().await;
        assert_eq!(platform.shown("lin"), [""; 0], "{}", platform.name());

        say(platform, hosted.webhooks.url(), 2, "二").await;
        hosted.drain().await;
        assert_eq!(platform.shown("lin"), ["【补发】\n\n答：一", "答：二"], "{}", platform.name());
        assert_eq!(product.model.requests().len(), 2);
    })
    .await;
}

#[tokio::test]
async fn an_expired_token_is_renewed_and_a_refused_address_is_explained() {
    on_each(assistant, async |platform, product| {
        let server = product.start().await;
        say(platform, server.url(), 1, "一").await;
        nth(platform, 1).await;
        platform.expire_tokens();
        say(platform, server.url(), 2, "二").await;
        assert_eq!(nth(platform, 2).await, "答：二");

        assert!(product.run(&["doctor", "--online"]).await.ok);
        platform.deny_address();
        let doctor = product.run(&["doctor", "--online"]).await;
        assert!(!doctor.ok && doctor.stdout.contains("outbound_proxy"), "{}", doctor.stdout);
        // A reply to DingTalk's own address needs no token, and is not held to the list.
        if platform.name() != "dingtalk" {
            say(platform, server.url(), 3, "三").await;
            eventually(|| server.log().contains("outbound_proxy").then_some(())).await;
        }
    })
    .await;
}

#[tokio::test]
async fn calls_to_a_platform_go_through_the_outbound_proxy() {
    // A plain HTTP proxy is sent whole requests, so the stand-in itself can play one.
    let platform = stand_in("feishu").await;
    let settings = platform.settings();
    let base = &settings.iter().find(|(key, _)| key == "feishu_base_url").unwrap().1;
    let mut nowhere = reqwest::Url::parse(base).unwrap();
    nowhere.set_host(Some("platform.invalid")).unwrap();
    let product = product().await.with_settings(settings.clone());
    let product = product.set("outbound_proxy", base).set("feishu_base_url", nowhere);
    let server = product.start().await;
    say(&*platform, server.url(), 1, "你好").await;
    assert_eq!(nth(&*platform, 1).await, "答：你好");
}

#[tokio::test]
async fn a_message_that_keeps_killing_its_worker_is_dead_lettered_and_the_chat_goes_on() {
    let (platform, clock) = (stand_in("feishu").await, clock());
    let product = product().await.with_settings(platform.settings());
    let hosted = Hosted::start(&product, &clock).await;
    say(&*platform, hosted.webhooks.url(), 1, "毒").await;
    say(&*platform, hosted.webhooks.url(), 2, "在吗").await;
    let (queue, hide) = (&hosted.ports.queue, Duration::from_secs(1));
    for _ in 0..5 {
        // A worker that dies straight after taking the message up.
        let taken = queue.receive(hide, Duration::ZERO).await.unwrap().unwrap();
        let message: Incoming = serde_json::from_str(&taken.body).unwrap();
        let channel = hosted.app.channels().get("feishu").unwrap();
        let owner = channel.owner(&message).unwrap();
        Outbox::of_chat(hosted.app.db(), &owner, channel.sender())
            .hear(&message.origin)
            .await
            .unwrap();
        clock.advance(2 * hide);
    }
    hosted.drain().await;
    assert_has(&platform.shown("lin")[0], "已放弃");
    assert_eq!(platform.shown("lin")[1..], ["答：在吗"]);
    assert_eq!(queue.depth().await.unwrap().dead, 1);
}
