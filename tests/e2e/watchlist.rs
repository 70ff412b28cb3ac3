//! The watchlist, by command, tool and route.

use reqwest::Method;
use serde_json::json;
use xclaw_testkit::market::{Fault, TENCENT};
use xclaw_testkit::product::send;

use crate::memory::tool;
use crate::{PRICE, assert_has, on_each_store, product};

const ROUTE: &str = "/api/investment/watchlist";
const TOOL: &str = "watchlist_manage";

#[tokio::test]
async fn a_watchlist_is_listed_with_its_quotes() {
    for product in on_each_store().await {
        let server = product.start().await;
        let add = json!({"action": "add", "symbol": "茅台", "name": "酒", "notes": "等回调"});
        tool(&server, "a", TOOL, add).await;
        assert_has(
            server.say("a", "/watch add 600519 00700，002001").await,
            "已在自选中：贵州茅台",
        );
        assert_has(server.say("a", "/watch add ylzg").await, "样例纸管（002002.SZ）");

        let listed = tool(&server, "a", TOOL, json!({"action": "list"})).await;
        let lines: Vec<_> = listed["text"].as_str().unwrap().lines().collect();
        assert_eq!((lines.len(), lines[0]), (4, "自选股共 3 只："), "{lines:?}");
        assert_has(
            lines[1],
            &format!("- 贵州茅台（600519.SH）“酒”：{PRICE} 元，+2.88%（北京时间 "),
        );
        assert_has(lines[1], "）；备注：等回调");
        assert_has(lines[2], "404.00 港元");
        assert_has(lines[3], "停牌中");
        assert_eq!(listed["data"]["items"][1]["symbol"], "00700.HK");

        assert_eq!(server.say("b", "/watch").await, "自选股是空的。");
        assert_has(server.say("b", "/watch remove 600519").await, "不在自选股中");
        assert_has(server.say("a", "/watch remove 茅台").await, "已从自选移除");
        assert_has(server.say("a", "/watch").await, "共 2 只");
    }
}

#[tokio::test]
async fn codes_are_added_listed_and_removed_with_every_source_down() {
    let product = product().await;
    product.market.fail_all_but(&[], Fault::DropConnection);
    let server = product.start().await;

    assert_has(server.say("a", "/watch add 603002").await, "未能核对");
    assert_has(server.say("a", "/watch add 样例重工").await, "所有数据源都失败了");
    let listed = tool(&server, "a", TOOL, json!({"action": "list"})).await;
    assert_has(&listed["text"], "（603002.SH）：暂无行情");
    assert_eq!((&listed["ok"], &listed["data"]["items"][0]["price"]), (&json!(true), &json!(null)));
    assert_has(server.say("a", "/watch remove sh603002").await, "已从自选移除");
}

#[tokio::test]
async fn the_quotes_of_a_list_come_from_one_request() {
    let product = product().await;
    // Adding while the sources are down leaves the cache empty.
    product.market.fail_all_but(&[], Fault::Status(503));
    product.start().await.say("a", "/watch add 600519 603002 00700").await;
    product.market.restore(TENCENT);
    let (server, before) = (product.start().await, product.market.requests().len());

    let listed = server.say("a", "/watch").await;

    for price in [PRICE, "61.20", "404.00"] {
        assert_has(&listed, price);
    }
    assert_eq!(product.market.requests().len(), before + 1);
}

#[tokio::test]
async fn the_routes_take_a_session_id_or_a_chat_id() {
    for product in on_each_store().await {
        let server = product.start().await;
        server.say("a", "你好").await;
        let id = server.get("/api/sessions").await[0]["id"].clone();
        for body in [
            json!({"chat_id": id, "symbol": "600519", "market": "cn", "notes": "等回调"}),
            json!({"chat_id": "a", "symbol": "600519.sh", "name": "", "notes": ""}),
            json!({"chat_id": id, "symbol": "sh000001"}),
            json!({"chat_id": 7, "symbol": "aapl", "market": "us"}),
        ] {
            assert_eq!(send(server.post(ROUTE, body)).await, (200, json!({"ok": true})));
        }

        let rows = server.get(&format!("{ROUTE}?chat_id={id}")).await;
        let expected = json!({
            "id": 1, "chat_id": id, "symbol": "600519", "market": "CN", "name": "贵州茅台",
            "notes": "等回调", "added_at": rows[0]["added_at"].as_str().unwrap(),
        });
        assert_eq!((&rows[0], &rows[1]["symbol"]), (&expected, &json!("000001.SH")));
        assert_eq!(server.get(&format!("{ROUTE}?chat_id=7")).await[0]["symbol"], "AAPL");
        for removed in [true, false] {
            let request =
                server.request(Method::DELETE, &format!("{ROUTE}/600519?chat_id=a&market=CN"));
            assert_eq!(send(request).await, (200, json!({"ok": removed})));
        }

        assert_eq!(send(server.request(Method::GET, ROUTE)).await.0, 422);
        for bad in [
            json!({"chat_id": id, "symbol": ""}),
            json!({"chat_id": id, "symbol": "600519", "market": "JP"}),
            json!({"chat_id": 1.5, "symbol": "600519"}),
        ] {
            assert_eq!(send(server.post(ROUTE, bad)).await.0, 422);
        }
        assert_eq!(server.get(&format!("{ROUTE}?chat_id=a")).await.as_array().unwrap().len(), 1);
    }
}

#[tokio::test]
async fn browsing_quotes_is_private_and_spends_no_rate_limit() {
    for product in on_each_store().await {
        let product = product.set("rate_limit_per_minute", 1);
        let server = product.start().await;
        tool(&server, "a", TOOL, json!({"action": "add", "symbol": "茅台"})).await;
        let own = server.get("/api/investment/watchlist-quotes?chat_id=a").await;
        assert_eq!(own["data"]["items"][0]["change_pct"], 2.88);
        let other = server.get("/api/investment/watchlist-quotes?chat_id=b").await;
        assert_eq!(other["data"]["items"], json!([]));
        let unsure = server.get("/api/investment/quote?symbol=ylzg").await;
        assert_eq!(unsure["data"]["candidates"].as_array().unwrap().len(), 2);
        let found = server.get("/api/investment/quote?symbol=gzmt").await;
        assert_eq!(found["data"]["symbol"], "600519.SH");
    }
}

#[tokio::test]
async fn candles_carry_the_figures_that_the_tools_give() {
    let product = product().await;
    let server = product.start().await;
    let mut candles = server.get("/api/investment/candles?symbol=600519").await;
    let bars = candles["data"]["bars"].as_array_mut().unwrap();
    assert_eq!(bars.len(), 250);
    assert!(bars[0]["indicators"]["ma"]["60"].is_number());

    let mut last = bars.pop().unwrap();
    let lines = last.as_object_mut().unwrap().remove("indicators").unwrap();
    let args = json!({"symbol": "600519", "limit": 1, "chart": false});
    assert_eq!(last, tool(&server, "a", "stock_history", args).await["data"]["bars"][0]);
    let told = tool(&server, "a", "stock_indicators", json!({"symbol": "600519"})).await;
    for name in ["ma", "boll", "macd", "rsi", "kdj"] {
        assert_eq!(lines[name], told["data"][name], "{name}");
    }
}
