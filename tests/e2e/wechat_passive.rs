//! A WeChat account that can only answer in the webhook's own response.

use std::time::Duration;

use xclaw_testkit::Gate;
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::StandIn;
use xclaw_testkit::platforms::wechat_mp::{Mode, WeChat};
use xclaw_testkit::product::{self, Product};

use crate::{assert_has, product_with, slow_product};

const MORE: &str = "\n\n（未完，回复“继续”查看）";

fn passive(product: Product, wechat: &WeChat) -> Product {
    product.with_settings(wechat.settings()).set("wechat_mp_passive", true)
}

#[tokio::test]
async fn a_fast_answer_comes_at_once_and_a_long_one_in_pieces() {
    let wechat = WeChat::start(Mode::Safe).await;
    let long: String = (0..800).map(|number| format!("第{number}条")).collect();
    let answer = long.clone();
    let model = product_with(move |seen| match product::question(seen).contains("详细") {
        true => Answer::text(&answer),
        false => product::assistant(seen),
    });
    let product = passive(model.await, &wechat);
    let server = product.start().await;
    let ask = async |id, text| {
        wechat.deliver(server.url(), &wechat.message("o1", id, text), Duration::from_secs(5)).await
    };

    assert_eq!(ask(1, "你好").await, "答：你好");
    let (mut whole, mut id) = (ask(2, "详细说说").await, 2);
    while let Some(so_far) = whole.strip_suffix(MORE) {
        id += 1;
        whole = format!("{so_far}{}", ask(id, "继续").await);
    }
    assert_eq!(whole, long);
    assert_eq!(product.model.requests().len(), 2);
    assert!(wechat.shown("o1").is_empty());
}

#[tokio::test]
async fn a_slow_answer_is_fetched_later() {
    let (wechat, gate) = (WeChat::start(Mode::Plain).await, Gate::new());
    let product = passive(slow_product(&gate).await, &wechat).set("wechat_mp_passive_wait_ms", 300);
    let server = product.start().await;
    let ask = async |id, text| {
        let patience = Duration::from_millis(700);
        wechat.deliver(server.url(), &wechat.message("o1", id, text), patience).await
    };

    let not_yet = ask(1, "慢慢想").await;
    assert_has(&not_yet, "回复“继续”");
    gate.open();
    let mut shown = not_yet.clone();
    for id in 2..20 {
        if shown == not_yet {
            shown = ask(id, "继续").await;
        }
    }
    assert_eq!(shown, "答：慢慢想");
    assert_eq!(product.model.requests().len(), 1);
}
