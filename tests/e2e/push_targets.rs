//! `/push`, and where a target's key may and may not end up.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::model::Answer;
use xclaw_testkit::platforms::targets::{ALL, IN_KEYS, PushServices, SECRET};
use xclaw_testkit::product::send;

use crate::{assert_has, product, product_with};

#[tokio::test]
async fn a_target_is_added_tested_and_removed_and_its_key_is_stored_nowhere_else() {
    let services = PushServices::start().await;
    let product = product().await.with_settings(services.settings()).set("data_dir", "data");
    let server = product.start().await;
    let add = format!("/push add 钉钉群 {} {SECRET}", ALL[2].1);

    assert_has(server.say("me", "/push").await, "还没有推送目标");
    assert_has(server.say("me", &format!("/push {}", ALL[2].1)).await, "用法");
    assert_has(server.say("me", &add).await, "已添加推送目标：钉钉群");
    assert_eq!(server.say("me", "/push list").await, "推送目标：\n- 钉钉群：钉钉群机器人（…ng）");
    assert_has(server.say("other", "/push test 钉钉群").await, "没有这个名称");
    assert_has(server.say("me", "/push test 钉钉群").await, "请查收");
    services.fail_next(310_000, "sign not match");
    assert_has(server.say("me", "/push test 钉钉群").await, "310000 sign not match");
    assert_eq!(services.shown("dingtalk").len(), 1);
    assert_has(server.say("me", "/push remove 钉钉群").await, "已移除");

    let store = rusqlite::Connection::open(product.home().join("data/store.sqlite3")).unwrap();
    let stored = || {
        let count = "SELECT count(*) FROM items WHERE instr(value, ?1)";
        store.query_row(count, [IN_KEYS], |row| row.get::<_, i64>(0)).unwrap()
    };
    assert_eq!(stored(), 0);
    server.say("me", &add).await;
    assert_eq!(stored(), 1);
    send(server.request(Method::DELETE, "/api/owner?chat_id=me")).await;
    assert_eq!(stored(), 0);
    assert!(product.model.requests().is_empty());
    assert!(!server.log().contains(IN_KEYS));
}

#[tokio::test]
async fn the_model_cannot_add_a_target() {
    let services = PushServices::start().await;
    let add = json!({"action": "add", "name": "群", "url": ALL[2].1, "secret": SECRET});
    let product = product_with(move |seen| match seen.last_results() {
        [] => Answer::call("push_target", add.clone()),
        results => Answer::text(results[0].text.clone()),
    });
    let product = product.await.with_settings(services.settings());
    let server = product.start().await;
    assert_has(server.say("me", "添加一个推送目标").await, "只能由用户本人添加");
    assert_has(server.say("me", "/push").await, "还没有推送目标");
}
