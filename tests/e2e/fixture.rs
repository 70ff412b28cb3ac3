//! `tests/fixtures/data-v1`: a synthetic data folder that every later version must open.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use xclaw_core::db::Db;
use xclaw_core::repo::tasks::{self, Trigger};
use xclaw_core::{Principal, SystemClock};
use xclaw_memory::Book;
use xclaw_portfolio::ledger;
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_testkit::folders;
use xclaw_testkit::product::Product;

use crate::users::{holding, with_users};
use crate::{PRICE, QUESTION, assert_has, product};

const TOKEN_FILE: &str = "invented-user-token";

fn committed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/data-v1")
}

async fn must(product: &Product, args: &[&str]) -> String {
    let finished = product.run(args).await;
    assert!(finished.ok, "{args:?}: {finished:?}");
    finished.stdout
}

#[tokio::test]
#[ignore = "it writes the fixture, which is done once for each format"]
async fn write_the_fixture() {
    assert!(
        !committed().exists(),
        "a released fixture is never rewritten; give the new one a new name"
    );
    let product = with_users(product().await).set("data_dir", "data");
    let product = product.set("max_session_messages", 8).set("compact_keep_recent", 4);
    folders::write_python(&product.home().join("old"));
    must(&product, &["import", "python", "old"]).await;
    let buy =
        json!({ "action": "buy", "symbol": "600519", "shares": 100, "price": 1500, "fee": 0 });
    must(&product, &["tool", "run", "portfolio_manage", &buy.to_string(), "--chat-id", "chen"])
        .await;
    let token = must(&product, &["user", "add", "小王"]).await;
    let server = product.start().await;
    for message in ["记住：止损价 150", "一", "二", "三", "四", QUESTION] {
        server.say("chen", message).await;
    }
    holding(&server, &token).say("wang", "小王的话").await;
    server.signal("TERM").await;
    server.ended().await;

    let data = product.home().join("data");
    folders::pack(&data);
    folders::copy(&data, &committed());
    fs::write(committed().join(TOKEN_FILE), token).unwrap();
}

#[tokio::test]
async fn the_first_formats_data_folder_still_opens() {
    let product = with_users(product().await).set("data_dir", "data");
    let data = product.home().join("data");
    folders::copy(&committed(), &data);
    let server = product.start().await;

    server.say("chen", "还记得吗").await;
    let context = product.model.requests()[0].body["messages"].to_string();
    for part in ["之前聊过几个问题。", "stock_quote", PRICE, "止损价 150"] {
        assert_has(&context, part);
    }
    let wang = holding(&server, &fs::read_to_string(data.join(TOKEN_FILE)).unwrap());
    let session = wang.get("/api/sessions").await[0]["id"].clone();
    assert_eq!(
        wang.get(&format!("/api/sessions/{session}/messages")).await[1]["content"],
        "答：小王的话"
    );
    assert_has(must(&product, &["export", "all"]).await, "3 owner(s)");

    let ports = xclaw_local::open(&data, Arc::new(SystemClock)).unwrap();
    let db = Db::new(ports.store, ports.blobs, Arc::new(SystemClock));
    let chen = Principal::administrator().owner("chen").unwrap();
    let positions = ledger::account(&db, &chen).await.unwrap().holdings.into_iter().map(|it| {
        format!(
            "{} at {}",
            it.position.shares().normalize(),
            it.position.average_cost().unwrap().normalize()
        )
    });
    assert_eq!(positions.collect::<Vec<_>>(), ["2.5 at 390.3", "700 at 48.1", "100 at 1500"]);
    let list = Watchlist::load(&db, &chen).await.unwrap();
    assert_eq!(
        json!([list.entries()[0].symbol, list.entries()[0].notes]),
        json!(["601318.SH", "看分红"])
    );
    let book = Book::load(&db, &chen).await.unwrap();
    assert_eq!(
        (book.notes(), &*book.get(1).unwrap().content),
        ("# 规矩\n\n不追高。\n", "三年内要买房")
    );
    let (expression, zone) = ("5 15 * * 1-5".into(), "Asia/Shanghai".into());
    let task = tasks::list(&db, &chen).await.unwrap().remove(0).value;
    assert_eq!(task.trigger, Trigger::Cron { expression, zone, trading_days: None });
}
