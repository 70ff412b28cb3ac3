//! A thousand messages, some of them twice, through a server that keeps being killed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use serde_json::json;
use xclaw_core::Principal;
use xclaw_portfolio::ledger;
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::platforms::{self, StandIn, eventually};
use xclaw_testkit::product::{Product, question};

use super::conversation::clock;
use crate::hosted::Hosted;

const CHATS: usize = 50;
const MESSAGES: usize = 20;
const KILLS: usize = 3;

#[tokio::test(flavor = "multi_thread")]
async fn each_is_answered_in_order_and_each_purchase_is_booked_once() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let model = ModelServer::start(move |seen| {
        counted.fetch_add(1, Ordering::Relaxed);
        let buy = json!({"action": "buy", "symbol": "600519", "shares": 100, "price": 1200});
        match seen.last_results() {
            [] if seen.tools.is_empty() => Answer::text("之前买过几次。"),
            [] if question(seen).starts_with('买') => Answer::call("portfolio_manage", buy),
            _ => Answer::text(format!("答{}", question(seen))),
        }
    });
    let mut platforms = platforms::all().await;
    // It allows five replies after the newest message, so twenty at once cannot all be answered.
    platforms.retain(|platform| platform.name() != "wechat_mp");
    let product = Product::new(env!("CARGO_BIN_EXE_xclaw"), model.await.without_log()).await;
    let product = product.with_settings(platforms.iter().flat_map(|it| it.settings()).collect());
    let chats: Vec<(&dyn StandIn, String)> =
        (0..CHATS).map(|n| (&*platforms[n % platforms.len()], format!("chat{n}"))).collect();
    let text = |n: usize| format!("{}{n}", if n.is_multiple_of(4) { "买" } else { "问" });

    let mut server = product.start().await;
    for round in 0..=KILLS {
        let url = server.url();
        let share = MESSAGES / (KILLS + 1);
        let deliver = async |(index, (platform, chat)): (usize, &(&dyn StandIn, String))| {
            for n in round * share..(round + 1) * share {
                let id = (index * MESSAGES + n + 1) as u64;
                let message = platform.message(chat, id, &text(n));
                for _ in 0..if (n + index) % 5 == 0 { 2 } else { 1 } {
                    assert_eq!(message.send(url).await.0, 200);
                }
            }
        };
        let before = calls.load(Ordering::Relaxed);
        join_all(chats.iter().enumerate().map(deliver)).await;
        if round < KILLS {
            eventually(|| (calls.load(Ordering::Relaxed) > before + 60).then_some(())).await;
            server.kill().await;
            server = product.start().await;
        }
    }

    let expected: Vec<_> = (0..MESSAGES).map(|n| format!("答{}", text(n))).collect();
    let hosted = Hosted::start(&product, &clock()).await;
    for (platform, chat) in &chats {
        let mut shown = eventually(|| {
            Some(platform.shown(chat)).filter(|shown| shown.last() == expected.last())
        })
        .await;
        // With no idempotency key, a kill between sending and recording repeats that part.
        if ["wecom", "dingtalk"].contains(&platform.name()) {
            assert!(shown.len() <= MESSAGES + KILLS);
            shown.dedup();
        }
        assert_eq!(shown, expected, "{} {chat}", platform.name());
        let owner = Principal::platform(platform.name(), false).owner(chat).unwrap();
        let account = ledger::account(hosted.app.db(), &owner).await.unwrap();
        assert_eq!(account.holdings[0].position.shares(), (100 * MESSAGES / 4).into(), "{chat}");
    }
    assert_eq!(hosted.ports.queue.depth().await.unwrap().dead, 0);
}
