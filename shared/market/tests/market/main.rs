//! `MarketData` from outside, against the stand-in.

#![allow(clippy::unwrap_used, clippy::panic)]

mod caching;
mod failover;
mod history;
mod quotes;
mod recorded_bars;
mod recordings;
mod research_damage;
mod resolving;
mod trading_days;

use std::sync::Arc;
use std::time::Duration;

use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::{Market, Quote, Symbol};
use xclaw_market::{MarketData, MarketError, Source, Sourced};
use xclaw_testkit::TestClock;
use xclaw_testkit::market::MarketServer;

const NOW: &str = "2026-03-02T14:30:00+08:00";

struct Rig {
    server: MarketServer,
    clock: Arc<TestClock>,
    data: MarketData,
    settings: MarketSettings,
    db: Db,
    folder: tempfile::TempDir,
}

impl Rig {
    async fn start() -> Self {
        Self::with(QuoteSource::Tencent, Market::Cn).await
    }

    async fn with(first_source: QuoteSource, default_market: Market) -> Self {
        Self::set_up(NOW, MarketSettings { default_market, first_source, ..Default::default() })
            .await
    }

    async fn set_up(now: &str, settings: MarketSettings) -> Self {
        let (server, clock) = (MarketServer::start().await, TestClock::at(now));
        server.stamp(now);
        let settings = MarketSettings { relay_url: server.url().parse().ok(), ..settings };
        let folder = tempfile::tempdir().unwrap();
        let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs, clock.clone());
        let data = MarketData::new(Http::default(), &settings, db.clone());
        Self { server, clock, data, settings, db, folder }
    }

    async fn check_sources(&self) -> Vec<(Source, Result<(), String>)> {
        xclaw_market::check_sources(Http::default(), &self.settings, self.db.shared_clock()).await
    }

    fn outlast_quotes(&self) {
        self.clock.advance(Duration::from_secs(5));
    }

    /// Never from the cache.
    async fn quote(&self, text: &str) -> Result<Sourced<Quote>, MarketError> {
        self.outlast_quotes();
        self.data.quote(&symbol(text)).await
    }

    fn hosts_asked(&self) -> Vec<String> {
        self.server.requests().into_iter().map(|request| request.host).collect()
    }
}

fn symbol(text: &str) -> Symbol {
    text.parse().unwrap()
}
