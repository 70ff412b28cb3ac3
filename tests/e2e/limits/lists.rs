//! What one owner may keep.

use std::sync::Arc;

use serde_json::json;
use xclaw_core::db::Db;
use xclaw_core::{Principal, SystemClock};
use xclaw_memory::{Book, NewMemory};
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_testkit::product::{Product, send};

use super::{assert_refused, capped};
use crate::files::tool;
use crate::{assert_has, product};

/// Leaves room for one more of each, in two writes instead of thousands.
async fn nearly_fill(product: &Product) {
    let clock = Arc::new(SystemClock);
    let ports = xclaw_local::open(&product.home().join("xclaw.data"), clock.clone()).unwrap();
    let db = Db::new(ports.store, ports.blobs, clock);
    let (owner, now) = (Principal::administrator().owner("web_default").unwrap(), db.clock().now());
    let mut book = Book::load(&db, &owner).await.unwrap();
    book.add_all((1..5000).map(|n| NewMemory::new(format!("第{n}条"), now)));
    db.commit(book.into_changes(&db).await.unwrap()).await.unwrap();
    let mut list = Watchlist::load(&db, &owner).await.unwrap();
    for n in 1..500 {
        list.add((603_000 + n).to_string().parse().unwrap(), None, None, now).unwrap();
    }
    db.commit(list.into_changes(&db).await.unwrap()).await.unwrap();
}

#[tokio::test]
async fn tasks_alerts_watchlist_entries_and_memories() {
    let product = product().await;
    nearly_fill(&product).await;
    let server = capped(&product).await;

    let watch = |symbol| {
        let entry = json!({ "chat_id": "web_default", "symbol": symbol });
        send(server.post("/api/investment/watchlist", entry))
    };
    assert_eq!(watch("600519").await.0, 200);
    assert_refused(watch("000001").await, "500");
    let watched = server.get("/api/investment/watchlist?chat_id=web_default").await;
    assert_eq!(watched.as_array().unwrap().len(), 500);

    assert_has(server.say("web_default", "记住：不追高").await, "已记住");
    assert_has(server.say("web_default", "记住：不借钱").await, "5000");

    let task =
        json!({ "chat_id": "web_default", "description": "看", "cron_expression": "0 9 1 1 *" });
    for number in 1..=110 {
        match send(server.post("/api/investment/tasks", task.clone())).await {
            (_, made) if number <= 100 => assert_eq!(made["id"], number, "{made}"),
            refused => assert_refused(refused, "100"),
        }
    }
    let tasks = server.get("/api/investment/tasks?chat_id=web_default").await;
    assert_eq!(tasks.as_array().unwrap().len(), 100);

    for price in 1..=210 {
        let alert =
            json!({ "action": "create", "symbol": "600519", "condition": "below", "value": price });
        let outcome = tool(&server, "price_alert", alert).await;
        assert_eq!(outcome["ok"], price <= 200, "{outcome}");
        assert!(price <= 200 || outcome["text"].to_string().contains("200 个"), "{outcome}");
    }
}
