//! `/api/memory`.

use reqwest::Method;
use serde_json::{Value, json};
use xclaw_testkit::product::send;

use crate::memory::tool;
use crate::on_each_store;

#[tokio::test]
async fn a_change_made_to_an_old_revision_is_refused() {
    for product in on_each_store().await {
        let server = product.start().await;
        let ask = async |method, tail: &str, body: Value| {
            send(server.request(method, &format!("/api/memory/{tail}")).json(&body)).await.0
        };
        for fact in ["止损价 180", "止损价 150", "偏好白酒"] {
            server.say("a", &format!("记住：{fact}")).await;
        }
        let seen = server.get("/api/memory?chat_id=a").await;
        let revision = |place: usize| seen["memories"][place]["revision"].as_str().unwrap();
        tool(&server, "a", "memory_edit", json!({"id": 3, "content": "偏好银行"})).await;

        let stale = json!({"revision": revision(0), "content": "偏好科技"});
        assert_eq!(ask(Method::PATCH, "3?chat_id=a", stale).await, 409);
        let forget = |id, place| format!("{id}?chat_id=a&revision={}", revision(place));
        assert_eq!(ask(Method::DELETE, &forget(3, 0), json!({})).await, 409);
        let filed = json!({"revision": revision(2), "content": "止损价 180", "category": "风控"});
        assert_eq!(ask(Method::PATCH, "1?chat_id=b", filed.clone()).await, 404);
        assert_eq!(ask(Method::PATCH, "1?chat_id=a", filed).await, 200);
        let found = &server.get("/api/memory?chat_id=a&q=止损").await["memories"];
        assert_eq!(
            (&found[1]["category"], &found[1]["superseded_by"]),
            (&json!("风控"), &json!(2))
        );
        assert_eq!(ask(Method::DELETE, &forget(2, 1), json!({})).await, 200);

        for (content, status) in [("甲", 200), ("甲", 200), ("乙", 409)] {
            let notes = json!({"content": content, "revision": seen["notes"]["revision"]});
            assert_eq!(ask(Method::PUT, "notes?chat_id=a", notes).await, status);
        }
        let now = server.get("/api/memory?chat_id=a").await;
        assert_eq!(now["notes"]["content"], "甲");
        assert_eq!(now["memories"].as_array().unwrap().len(), 1);
        assert_eq!(now["memories"][0]["content"], "偏好银行");
        let other = server.get("/api/memory?chat_id=b").await;
        assert_eq!((&other["notes"]["content"], &other["memories"]), (&json!(""), &json!([])));
    }
}
