//! The ledger and its tool, on both stores. It is Friday 2026-12-25, 10:00 in China.

mod batches;
mod faults;
mod recording;
mod viewing;

use std::sync::Arc;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use rust_decimal::Decimal;
use serde_json::{Value, json};
use xclaw_agent::{Registry, Skill, ToolContext, ToolOutcome};
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::ports::Query;
use xclaw_core::settings::MarketSettings;
use xclaw_core::{Area, OwnerId};
use xclaw_finance::ledger::{Asset, Entry, Event, Fill};
use xclaw_market::MarketData;
use xclaw_portfolio::ledger::{self, Batch, BookError, Booked, Line, Origin};
use xclaw_testkit::faults::FaultyStore;
use xclaw_testkit::market::MarketServer;
use xclaw_testkit::model::{Answer, Seen};

use crate::world::{World, owner, results};

const TODAY: Date = date(2026, 12, 25);

struct Desk {
    world: World,
    market: MarketServer,
    registry: Registry,
    owner: OwnerId,
}

fn buyer(seen: &Seen) -> Answer {
    match seen.last_results() {
        [] => Answer::call("portfolio_manage", trade("buy", "600519", 100, 1500)),
        _ => Answer::text(results(seen)),
    }
}

fn skills(market: &MarketServer, db: &Db) -> Vec<Skill> {
    let settings = MarketSettings { relay_url: market.url().parse().ok(), ..Default::default() };
    let data = MarketData::new(Http::default(), &settings, db.clone());
    xclaw_tools::builtin(Arc::new(data), Default::default())
}

impl Desk {
    async fn on_each_store() -> Vec<Self> {
        let mut desks = Vec::new();
        for world in World::on_each_store(buyer).await {
            desks.push(Self::new(world).await);
        }
        desks
    }

    async fn on_sqlite() -> Self {
        Self::new(World::on_sqlite(buyer).await).await
    }

    async fn new(world: World) -> Self {
        let market = MarketServer::start().await;
        market.stamp("2026-12-25T02:00:00Z");
        let registry = Registry::new(skills(&market, &world.db), &[]);
        Self { world, market, registry, owner: owner("me") }
    }

    async fn run(&self, args: Value) -> ToolOutcome {
        let context = ToolContext::new(self.owner.clone(), self.world.db.clone());
        let args = serde_json::from_value(args).unwrap();
        self.registry.run("portfolio_manage", args, &context).await.unwrap()
    }

    async fn ok(&self, args: Value) -> ToolOutcome {
        let outcome = self.run(args.clone()).await;
        assert!(outcome.ok, "{args}: {}", outcome.text);
        outcome
    }

    /// Checks that `args` are refused for `reason`, and that nothing stored changes.
    async fn refuses(&self, args: Value, reason: &str) {
        let before = self.stored("").await;
        let outcome = self.run(args.clone()).await;
        assert!(!outcome.ok && outcome.text.contains(reason), "{args}: {}", outcome.text);
        assert_eq!(self.stored("").await, before, "{args}");
    }

    async fn stored(&self, prefix: &str) -> Vec<xclaw_core::ports::Item> {
        let (mut query, mut items) =
            (Query::new(self.owner.area(Area::Ledger), prefix), Vec::new());
        loop {
            let page = self.world.ports.store.query(&query).await.unwrap();
            items.extend(page.items);
            query.after = page.next;
            if query.after.is_none() {
                return items;
            }
        }
    }

    /// A way to the store that counts calls and can fail.
    fn watched(&self) -> (Db, Arc<FaultyStore>) {
        let (ports, store) = FaultyStore::wrap(&self.world.ports);
        (Db::new(ports.store, ports.blobs, self.world.db.shared_clock()), store)
    }

    async fn import(&self, lines: Vec<Line>) -> Result<Booked, BookError> {
        import(&self.world.db, &self.owner, lines).await
    }

    async fn shares(&self) -> Decimal {
        let account = ledger::account(&self.world.db, &self.owner).await.unwrap();
        account.holdings.iter().map(|holding| holding.position.shares()).sum()
    }
}

fn statement(lines: Vec<Line>) -> Batch {
    Batch::new(Origin::Statement { label: "样例".into() }, lines)
}

async fn import(db: &Db, owner: &OwnerId, lines: Vec<Line>) -> Result<Booked, BookError> {
    let booked = ledger::book(db, owner, statement(lines), TODAY).await?;
    if !booked.changes.is_empty() {
        db.commit(booked.changes.clone()).await?;
    }
    Ok(booked)
}

fn trade(action: &str, symbol: &str, shares: i64, price: i64) -> Value {
    json!({"action": action, "symbol": symbol, "shares": shares, "price": price})
}

fn with(mut args: Value, more: Value) -> Value {
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    args
}

fn pick(object: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| object.get(key).unwrap().clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// A trade in 贵州茅台 at about 10, which no other `row` is the twin of. Negative `shares` are sold.
fn line(row: usize, days_ago: i64, shares: i64) -> Line {
    let mut fill = Fill::at(shares.abs().into(), Decimal::TEN, Decimal::ZERO).unwrap();
    fill.gross += Decimal::new(row as i64, 4);
    let entry = Entry {
        asset: Asset::Listed("600519.SH".parse().unwrap()),
        date: TODAY - days_ago.days(),
        time: None,
        event: if shares < 0 { Event::Sell(fill) } else { Event::Buy(fill) },
    };
    Line { entry, name: None, fingerprint: Some(format!("row {row}")), row: Some(row) }
}

/// Each buys one share, a month ago.
fn buys(rows: std::ops::Range<usize>) -> Vec<Line> {
    rows.map(|row| line(row, 30, 1)).collect()
}
