//! A genuine request, sent again much later.

use std::time::Duration;

use jiff::Timestamp;
use xclaw_testkit::{TestClock, platforms};

use crate::rig::Rig;

#[tokio::test]
async fn a_request_is_not_queued_once_its_duplicate_would_go_unnoticed() {
    for platform in platforms::all().await {
        let clock = TestClock::at(&Timestamp::now().to_string());
        let rig = Rig::start_at(platform.settings(), clock.clone()).await;
        let request = platform.message("lin", 1, "买入 100 股茅台");
        request.send(rig.url()).await;
        rig.next().await;
        clock.advance(Duration::from_secs(31 * 24 * 3600));
        request.send(rig.url()).await;
        assert_eq!(rig.queued().await, 0, "{}", platform.name());
    }
}
