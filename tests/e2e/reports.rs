//! Reports, by the command line, the API and the after-close push. No model is set up.

use std::time::Duration;

use axum::Extension;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_app::Handled;
use xclaw_app::http::{Access, Deadline, Surface, router};
use xclaw_core::{Principal, Secret};
use xclaw_testkit::product::{Product, send};
use xclaw_testkit::{Server, TestClock};

use crate::hosted::Hosted;
use crate::{assert_has, product};

const RUN: &str = "/api/investment/reports/run";
const CLOSE: &str = "2026-03-02T15:00+08:00";

async fn without_a_model() -> Product {
    product().await.set("base_url", "").set("api_key", "")
}

#[tokio::test]
async fn with_no_model_a_report_has_the_figures_and_names_what_it_leaves_out() {
    let product = without_a_model().await.set("strategy_report_max_symbols", 2);
    let tool = async |name, args: Value| {
        assert_eq!(product.run(&["tool", "run", name, &args.to_string()]).await.stderr, "");
    };
    assert_has(product.run(&["report"]).await.stderr, "没有自选股和持仓");
    for symbol in ["000001", "300750"] {
        tool("watchlist_manage", json!({"action": "add", "symbol": symbol})).await;
    }
    let buy = json!({"action": "buy", "symbol": "600519", "shares": 100, "price": 1000, "fee": 5, "date": "2026-02-02"});
    tool("portfolio_manage", buy).await;

    let folder = product.home().join("out");
    let text = product.run(&["report", "--save", folder.to_str().unwrap()]).await.stdout;

    // 100 × (1234.56 − 1000) − 5
    for part in
        ["未配置模型", "1234.56", "量化评分", "浮动盈亏 +23451.00 元", "1 只超出上限", "300750"]
    {
        assert_has(&text, part);
    }
    assert!(text.find("600519").unwrap() < text.find("000001").unwrap());
    let file = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let page = std::fs::read_to_string(file).unwrap();
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(["<script", "src=", "url(", "href=\"h"].iter().all(|it| !page.contains(it)));
    assert_eq!(product.run(&["report", "--latest"]).await.stdout, text);
    assert_eq!(product.model.requests().len(), 0);
}

#[tokio::test]
async fn the_routes_give_an_owner_their_own_reports() {
    let product = without_a_model().await;
    let server = product.start().await;
    let run = |body| server.post(RUN, body).header("idempotency-key", "k");
    let get = |path: String| server.request(Method::GET, &path);

    let (status, empty) = send(run(json!({"chat_id": "a"}))).await;
    assert_eq!(status, 422);
    assert_has(empty, "没有自选股和持仓");
    assert_eq!(send(run(json!({"chat_id": "a", "market": "JP"}))).await.0, 422);
    let (status, failed) = send(run(json!({"chat_id": "a", "symbols": ["没有这家"]}))).await;
    assert_eq!(status, 424);
    assert_has(failed, "没有这家");

    let wanted =
        json!({"chat_id": "a", "market": "cn", "symbols": ["茅台", "600519", "<b>无</b>"]});
    let (status, row) = send(run(wanted.clone())).await;
    assert_eq!((status, &row["symbol_count"]), (200, &json!(1)), "{row}");
    assert_has(&row["summary"], "另有 1 只没有行情");
    assert_eq!(send(run(wanted)).await.1, row);
    assert_eq!(server.get("/api/investment/reports?chat_id=a").await, json!([row]));
    let path = format!("/api/investment/reports/{}", row["id"]);
    assert_eq!(server.get(&format!("{path}?chat_id=a")).await, row);
    assert_eq!(server.say("a", "/report").await, row["content_markdown"]);
    assert_has(server.say("a", "/report history").await, &row["id"].to_string());

    let page = get(format!("{path}/html?chat_id=a")).send().await.unwrap();
    assert_has(page.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
    assert_has(page.text().await.unwrap(), "&lt;b&gt;无");
    let findings = server.get(&format!("{path}/findings?chat_id=a")).await;
    assert_eq!(findings["entries"][0]["price"], "1234.56");
    for tail in ["?chat_id=b", "/html?chat_id=b", "/findings?chat_id=b"] {
        assert_eq!(send(get(format!("{path}{tail}"))).await.0, 404);
    }
    send(server.request(Method::DELETE, "/api/owner?chat_id=a")).await;
    assert_eq!(send(get(format!("{path}/html?chat_id=a"))).await.0, 404);
}

#[tokio::test]
async fn a_run_that_outlasts_its_request_is_finished_by_the_worker() {
    let (product, clock) = (without_a_model().await, TestClock::at(CLOSE));
    product.market.stamp(CLOSE);
    let hosted = Hosted::start(&product, &clock).await;
    let api = router(hosted.app.clone(), Surface::ApiFunction, Access::token(Secret::new("t")));
    let api = Server::start(api.layer(Extension(Deadline(tokio::time::Instant::now())))).await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let ask = |method, path: &str| {
        client.request(method, format!("{}{path}", api.url())).bearer_auth("t")
    };

    let body = json!({"chat_id": "甲 &", "symbols": ["600519"]});
    let accepted = ask(Method::POST, RUN).json(&body).send().await.unwrap();
    assert_eq!(accepted.status(), 202);
    let location = accepted.headers()["location"].to_str().unwrap();

    let (queue, hide) = (&hosted.ports.queue, Duration::from_secs(60));
    let message = queue.receive(hide, Duration::ZERO).await.unwrap().unwrap();
    let out_of_time = Some(tokio::time::Instant::now());
    assert_eq!(hosted.app.work(message, hide, out_of_time).await, Handled::Retry);
    assert_eq!(send(ask(Method::GET, location)).await.0, 202);
    hosted.drain().await;
    let (status, row) = send(ask(Method::GET, location)).await;
    assert_eq!(status, 200);
    assert_has(&row["content_markdown"], "1234.56");
}

#[tokio::test]
async fn a_report_follows_the_review_for_those_who_ask() {
    let (product, clock) = (without_a_model().await, TestClock::at(CLOSE));
    product.market.stamp(CLOSE);
    let hosted = Hosted::start(&product, &clock).await;
    let owner = |name| Principal::unauthenticated().owner(name).unwrap();
    let tool = async |who, name, args| {
        let args = serde_json::from_value(args).unwrap();
        hosted.app.run_tool(owner(who), name, args).await.unwrap()
    };
    let subscribe = |kind, report| json!({"action": "subscribe", "kind": kind, "report": report});
    assert!(!tool("a", "market_push", subscribe("open", true)).await.ok);
    for (who, report) in [("a", true), ("b", false)] {
        tool(who, "watchlist_manage", json!({"action": "add", "symbol": "600519"})).await;
        let text = tool(who, "market_push", subscribe("close", report)).await.text;
        assert_eq!(text.contains("投资报告"), report);
    }
    let buy = json!({"action": "buy", "symbol": "600519", "shares": 100, "price": 1000, "date": "2026-02-02"});
    tool("a", "portfolio_manage", buy).await;

    clock.advance(Duration::from_secs(35 * 60));
    hosted.tick().await;

    let got = |who| {
        let store =
            rusqlite::Connection::open(product.home().join("xclaw.data/store.sqlite3")).unwrap();
        let query = "SELECT value FROM items WHERE partition LIKE ?1 AND sort LIKE 'message#%' ORDER BY sort";
        let mut query = store.prepare(query).unwrap();
        let rows = query.query_map([format!("session#{}%", owner(who).key())], |row| row.get(0));
        rows.unwrap().map(Result::unwrap).collect::<Vec<String>>()
    };
    assert_eq!((got("a").len(), got("b").len()), (2, 1));
    assert_has(&got("a")[0], "收盘复盘");
    // 100 × (1234.56 − 1200)
    for part in ["投资报告 2026-03-02", "当日盈亏：+3456.00 元", "text/html"] {
        assert_has(&got("a")[1], part);
    }
}
