//! Search, the weather and the time.

use serde_json::json;
use xclaw_testkit::product::Product;
use xclaw_testkit::web::{KEY, NOTHING, TROUBLE};

use super::{assert_fails, run};
use crate::{assert_has, product};

async fn with_every_provider() -> Product {
    let product = product().await;
    let searxng = product.web.url("searxng");
    let product = product.set("searxng_base_url", searxng).set("bocha_api_key", KEY);
    product.set("tavily_api_key", KEY).set("serper_api_key", KEY)
}

#[tokio::test]
async fn each_provider_tells_results_from_none_and_from_a_failure() {
    for (provider, fault) in [
        ("bocha", "余额不足"),
        ("tavily", "额度用完"),
        ("serper", "无法解析"),
        ("searxng", "没有响应"),
        ("duckduckgo", "人机验证"),
    ] {
        let product = with_every_provider().await.set("search_providers", provider);
        let server = product.start().await;
        let search = |args| run(&server, "web_search", args);

        let found = search(json!({"query": "茅台 a&b=<c>+#", "max_results": 2})).await;

        let published = (provider == "bocha").then_some("2026-03-02");
        let results = [1, 2].map(|n| {
            let (title, url) = (format!("茅台 a&b=<c>+# {n}"), format!("https://news.example/{n}"));
            json!({"title": title, "url": url, "snippet": "样例 摘要", "published": published})
        });
        assert_eq!(found["data"], json!({"source": provider, "results": results, "failures": []}));
        assert_has(&found["text"], published.unwrap_or("日期不明"));
        let many = search(json!({"query": "茅台", "max_results": 50})).await;
        assert_eq!(many["data"]["results"].as_array().unwrap().len(), 10);
        assert_eq!(search(json!({"query": NOTHING})).await["data"]["results"], json!([]));
        let failed = search(json!({"query": TROUBLE})).await;
        assert_fails(&failed, fault);
        assert!(!failed.to_string().contains(KEY));
    }
}

#[tokio::test]
async fn a_provider_that_fails_gives_way_to_the_next() {
    let product = with_every_provider().await.set("bocha_api_key", "a-revoked-key");
    let server = product.start().await;

    let found = run(&server, "web_search", json!({"query": "茅台"})).await;

    assert_eq!(found["data"]["source"], "tavily");
    assert_eq!(found["data"]["failures"], json!(["bocha API Key 无效（401）"]));
    assert_fails(&run(&server, "web_search", json!({"query": " "})).await, "query");
}

#[tokio::test]
async fn the_weather_names_its_place_and_invents_no_figure() {
    let product = product().await;
    let server = product.start().await;
    let weather = |args| run(&server, "get_weather", args);

    assert_eq!(
        weather(json!({"city": "朝阳", "days": 1})).await["text"],
        "中国 北京 朝阳，当地时间 2026-03-01 14:30：中雪，-5°C\n2026-03-01：中雪，-8.5°C 至 未知\n\
         名称相近的还有：中国 辽宁 朝阳\n来源：Open-Meteo.com（CC BY 4.0）"
    );
    let other = weather(json!({"city": "朝阳市", "region": "辽宁省"})).await;
    assert_eq!(other["data"]["current"]["temperature"], -6.0);
    assert_eq!(other["data"]["days"].as_array().unwrap().len(), 3);
    assert_fails(&weather(json!({"city": NOTHING})).await, "没有找到");
    assert_fails(&weather(json!({"city": TROUBLE})).await, "请求失败（400）");
}

#[tokio::test]
async fn the_time_is_told_in_the_set_zone_or_the_one_asked_for() {
    let product = product().await.set("timezone", "Asia/Tokyo");
    let server = product.start().await;
    let time = |args| run(&server, "get_current_time", args);

    assert_has(&time(json!({})).await["data"]["time"], "+09:00");
    assert_has(&time(json!({"timezone": "Asia/Kolkata"})).await["text"], "UTC+05:30");
    assert_fails(&time(json!({"timezone": "火星"})).await, "IANA");
}
