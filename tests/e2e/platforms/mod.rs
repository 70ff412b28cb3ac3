//! What holds on every chat platform: from its webhook, through the queue, to its stand-in.

mod conversation;
mod delivery;
mod storm;
mod trace;

use futures::future::join_all;
use xclaw_testkit::model::{Answer, Seen};
use xclaw_testkit::platforms::{self, StandIn};
use xclaw_testkit::product::Product;

use crate::product_with;

/// Runs `test` on all the platforms at once, each with a product of its own.
async fn on_each(model: fn(&Seen) -> Answer, test: impl AsyncFn(&dyn StandIn, Product)) {
    let platforms = platforms::all().await;
    assert_eq!(platforms.len(), 5);
    let run = async |platform: &dyn StandIn| {
        test(platform, product_with(model).await.with_settings(platform.settings())).await;
    };
    join_all(platforms.iter().map(|platform| run(&**platform))).await;
}

async fn stand_in(name: &str) -> Box<dyn StandIn> {
    platforms::all().await.into_iter().find(|platform| platform.name() == name).unwrap()
}

/// Delivers a text from `lin`, which must be acknowledged.
async fn say(platform: &dyn StandIn, server: &str, id: u64, text: &str) {
    let (status, body) = platform.message("lin", id, text).send(server).await;
    assert_eq!(status, 200, "{}: {body}", platform.name());
}

/// What `lin` is shown in place `place`, from 1.
async fn nth(platform: &dyn StandIn, place: usize) -> String {
    platforms::shown(platform, "lin", place).await.swap_remove(place - 1)
}
