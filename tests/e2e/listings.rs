//! The reads behind the page's tasks and track record.

use serde_json::json;
use xclaw_testkit::platforms::targets::{ALL, IN_KEYS};
use xclaw_testkit::product::send;

use crate::memory::tool;
use crate::product;

#[tokio::test]
async fn listings_are_the_owners_own_and_outlast_the_rate_limit() {
    let product = product().await.set("rate_limit_per_minute", 5);
    let server = product.start().await;
    let alert = json!({"action": "create", "symbol": "600519", "condition": "below", "value": 900});
    let task = json!({"description": "看盘", "prompt": "看盘", "cron_expression": "0 9 1 1 *"});
    for (name, args) in [
        ("price_alert", alert),
        ("market_push", json!({"action": "subscribe", "kind": "close"})),
        ("push_target", json!({"action": "add", "name": "手机", "url": ALL[3].1})),
        ("schedule_task", task),
        ("cancel_scheduled_task", json!({"task_id": 1})),
    ] {
        assert_eq!(tool(&server, "a", name, args).await["ok"], true, "{name}");
    }
    assert_eq!(send(server.post("/api/tools/read_memory", json!({}))).await.0, 429);

    for (path, field) in [
        ("investment/alerts", "alerts"),
        ("investment/briefs", "subscriptions"),
        ("push-targets", "targets"),
    ] {
        let own = server.get(&format!("/api/{path}?chat_id=a")).await;
        assert_eq!(own["data"][field].as_array().unwrap().len(), 1, "{own}");
        assert!(!own.to_string().contains(IN_KEYS));
        assert_eq!(server.get(&format!("/api/{path}?chat_id=b")).await["data"][field], json!([]));
    }
    assert_eq!(server.get("/api/investment/track-record").await["ok"], true);
    assert_eq!(server.get("/api/investment/tasks?chat_id=a").await, json!([]));
    let ended = server.get("/api/investment/tasks?chat_id=a&include_finished=true").await;
    assert_eq!(ended[0]["status"], "cancelled");
}
