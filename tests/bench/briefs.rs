//! How long an after-close review takes to queue on SQLite, and what it asks of the sources.
//!
//! `cargo bench --bench briefs`. A number after `--` replaces the 10,000 subscribers.

#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};
use xclaw_app::{App, Config, Handled};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::settings::Sources;
use xclaw_core::{Area, OwnerId, Principal};
use xclaw_portfolio::watchlist::Watchlist;
use xclaw_testkit::TestClock;
use xclaw_testkit::market::{CROWD, TENCENT, research};
use xclaw_testkit::model::ModelServer;
use xclaw_testkit::product::{Product, assistant};

const HELD: usize = 5;
const WATCHED: usize = 15;
const HIDE: Duration = Duration::from_secs(60);
const RECEIVES: u32 = 10;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let subscribers = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10_000);
    measure(subscribers / 10).await;
    measure(subscribers).await;
}

async fn measure(subscribers: usize) {
    let product =
        Product::new(env!("CARGO_BIN_EXE_xclaw"), ModelServer::start(assistant).await).await;
    product.market.stamp("2026-03-02T15:00+08:00");
    let clock = TestClock::at("2026-03-02T15:34+08:00");
    let config = Config::read(&Sources::default().with_values("the benchmark", product.settings()));
    let config = config.unwrap();
    let ports = xclaw_local::open(&config.settings.storage.data_dir, clock.clone()).unwrap();
    let app = App::new(config, ports.clone(), clock.clone());
    populate(&app, subscribers).await;
    clock.advance(Duration::from_secs(60));

    let (started, before) = (Instant::now(), product.market.requests().len());
    for firing in ports.scheduler.due().await.unwrap() {
        app.jobs().fire(&firing).await.unwrap();
    }
    let next = async || ports.pushes.receive(HIDE, Duration::ZERO).await.unwrap().unwrap();
    // One worker. The pages are all ahead of the first push.
    let push = loop {
        let message = next().await;
        let job: Value = serde_json::from_str(&message.body).unwrap();
        if job["type"] == "push" {
            break job["text"].as_str().unwrap().to_owned();
        }
        let receipt = message.receipt.clone();
        assert_eq!(app.work(message, HIDE, None).await, Handled::Done);
        ports.pushes.acknowledge(&receipt).await.unwrap();
    };
    let queued = started.elapsed();
    let depth = ports.pushes.depth().await.unwrap();
    assert_eq!(depth.waiting + depth.in_flight, subscribers as u64);
    assert!(push.contains("本市场合计：") && push.contains("15 只中"), "{push}");

    let asked = product.market.requests().split_off(before);
    let count = |host| asked.iter().filter(|it| it.host == host).count();
    let distinct = (HELD + subscribers * WATCHED).min(CROWD.len());
    println!("{subscribers} subscribers, {} symbols each, {distinct} distinct", HELD + WATCHED);
    println!("  fully queued             {:.1} s (target 30)", queued.as_secs_f64());
    let (all, quotes, notices) = (asked.len(), count(TENCENT), count(research::NOTICES));
    println!("  source requests          {all}: {quotes} for quotes, {notices} for announcements");
    let started = Instant::now();
    for _ in 0..RECEIVES {
        next().await;
    }
    println!("  receiving one of them    {:.2?}\n", started.elapsed() / RECEIVES);
}

fn owner(n: usize) -> OwnerId {
    Principal::unauthenticated().owner(&format!("reader{n}")).unwrap()
}

/// The first subscriber uses the tools. The rest get copies of their records, as in a restore, and
/// each a watchlist of their own.
async fn populate(app: &App, subscribers: usize) {
    let (db, codes) = (app.db(), Vec::from_iter(CROWD.map(|code| format!("{code}.SZ"))));
    let (held, others) = codes.split_at(HELD);
    let buys = held.iter().map(|code| {
        ("portfolio_manage", json!({"action": "buy", "symbol": code, "shares": 100, "price": 9}))
    });
    for (tool, args) in
        buys.chain([("market_push", json!({"action": "subscribe", "kind": "close"}))])
    {
        let outcome =
            app.run_tool(owner(0), tool, args.as_object().unwrap().clone()).await.unwrap();
        assert!(outcome.ok, "{}", outcome.text);
    }
    let mut records = Vec::new();
    for area in [Area::Ledger, Area::Briefs] {
        let page = db.raw(&owner(0).area(area), None).await.unwrap();
        records.extend(page.records.into_iter().map(|(sort, raw)| (area, sort, raw)));
    }
    let add = async |n: usize| {
        let mut list = Watchlist::load(db, &owner(n)).await.unwrap();
        for place in n * WATCHED..(n + 1) * WATCHED {
            let symbol = others[place % others.len()].parse().unwrap();
            list.add(symbol, None, None, db.clock().now()).unwrap();
        }
        let mut changes = list.into_changes(db).await.unwrap();
        for (area, sort, raw) in &records {
            changes.put_raw(Key::new(owner(n).area(*area), sort), raw, Expect::Anything);
        }
        db.commit(changes).await.unwrap();
    };
    for batch in Vec::from_iter(0..subscribers).chunks(100) {
        join_all(batch.iter().map(|&n| add(n))).await;
    }
    app.jobs().maintain().await.unwrap();
}
