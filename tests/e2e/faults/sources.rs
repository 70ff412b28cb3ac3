//! What a broken source sends is never shown or kept as a price.

use xclaw_testkit::proxy::Fault::{CutOff, Fail, Garbage, Json, Page, Reset, Throttle, Truncate};
use xclaw_testkit::proxy::{Peer, Rule, When};

use super::each;
use super::scene::{Backend, Scene};
use crate::{PRICE, assert_has};

const QUOTE: &str = "/api/investment/quote?symbol=600519.SH";

#[tokio::test(flavor = "multi_thread")]
async fn garbage_from_every_source_gives_no_price_and_is_not_cached() {
    each(&Backend::at_hand(), async |backend| {
        let scene = Scene::new(*backend, "feishu").await;
        let server = scene.product.start().await;
        for fault in [Garbage, Page, Json, Truncate, CutOff, Reset, Throttle, Fail] {
            scene.proxy.follow(&[Rule::new(&[Peer::Source], fault, When::Always)]);
            let quote = server.get(QUOTE).await;
            assert!(quote["ok"] == false && scene.proxy.strikes() > 1, "{fault:?}: {quote}");
            assert_eq!(quote["data"]["error"], "unavailable", "{fault:?}: {quote}");
        }
        // One source is enough.
        scene.proxy.follow(&[Rule::new(&[Peer::Source], Truncate, When::Nth(1))]);
        assert_has(&server.get(QUOTE).await["text"], PRICE);
    })
    .await;
}
