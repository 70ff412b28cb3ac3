//! Following one message through the log.

use xclaw_testkit::market::{Fault, TENCENT};
use xclaw_testkit::platforms::eventually;
use xclaw_testkit::product::assistant;

use super::{nth, on_each, say};
use crate::QUESTION;
use crate::logs::{assert_story, traces};

#[tokio::test]
async fn each_message_has_one_trace_id_from_its_webhook_to_its_delivery() {
    on_each(assistant, async |platform, product| {
        product.market.fail(TENCENT, Fault::Status(403));
        let server = product.start().await;
        say(platform, server.url(), 1, QUESTION).await;
        say(platform, server.url(), 2, "/help").await;
        nth(platform, 2).await;
        let (log, ids) = eventually(|| {
            let (log, ids) = (server.log(), traces(&server.log(), "message queued"));
            (ids.len() == 2 && traces(&log, "delivered").contains(&ids[1])).then_some((log, ids))
        })
        .await;

        assert_ne!(ids[0], ids[1]);
        let turn = ["taken from the queue", "a market source failed", "turn ended", "delivered"];
        assert_story(&log, &ids[0], &turn);
        assert_story(&log, &ids[1], &["taken from the queue", "delivered"]);
        let mut rest = log.lines().skip_while(|line| !line.contains(&ids[0]));
        assert!(rest.all(|line| line.contains("trace_id=")), "{log}");
    })
    .await;
}
