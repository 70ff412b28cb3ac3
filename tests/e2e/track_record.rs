//! `/record` and `GET /api/investment/track-record`.

use crate::{assert_has, product};

#[tokio::test]
async fn the_quick_command_and_the_route_take_the_same_filters() {
    let product = product().await;
    let server = product.start().await;
    for (words, query, part) in [
        ("", "", "5 个交易日：样本 0"),
        ("600519", "symbol=600519", "你还没有得到过"),
        ("strategy value_investing", "strategy=value_investing", "策略 value_investing"),
        ("策略：value_investing", "strategy=value_investing", "策略 value_investing"),
        ("full", "mode=full", "full 模式"),
        ("mode deep", "mode=deep", "mode 只能是"),
    ] {
        let said = server.say("me", &format!("/record {words}")).await;
        assert_has(&said, part);
        let reply = server.get(&format!("/api/investment/track-record?chat_id=me&{query}")).await;
        assert_eq!(reply["text"], said);
    }
    assert!(product.model.requests().is_empty());
}
