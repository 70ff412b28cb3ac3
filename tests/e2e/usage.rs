//! `/api/usage`.

use serde_json::Value;

use crate::product;
use crate::users::{ALICE, holding, with_users};

/// Over every day, so that midnight cannot come between a message and its count.
fn calls(usage: &Value) -> u64 {
    usage["days"].as_array().unwrap().iter().map(|day| day["calls"].as_u64().unwrap()).sum()
}

#[tokio::test]
async fn each_sees_their_own_usage_and_the_administrator_the_total() {
    let product = with_users(product().await).set("daily_token_budget", 900_000);
    let server = product.start().await;
    let alice = holding(&server, ALICE);
    alice.say("a", "一").await;
    alice.say("a", "二").await;

    let own = alice.get("/api/usage?chat_id=a").await;
    assert_eq!((calls(&own), own["days"].as_array().unwrap().len()), (2, 30));
    assert_eq!(own["budget"], 900_000);
    assert!(own["deployment"].is_null());
    assert_eq!(calls(&alice.get("/api/usage?chat_id=b").await), 0);

    let all = server.get("/api/usage?chat_id=a").await;
    assert_eq!(calls(&all), 0);
    assert_eq!(all["deployment"]["today"], own["days"][0]);
}
