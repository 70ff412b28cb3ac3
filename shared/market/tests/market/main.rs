//! `MarketData` from outside, against the stand-in.

#![allow(clippy::unwrap_used, clippy::panic)]

mod failover;
mod quotes;
mod recordings;
mod resolving;

use std::sync::Arc;

use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::{Market, Quote, Symbol};
use xclaw_market::{MarketData, MarketError, Sourced};
use xclaw_testkit::TestClock;
use xclaw_testkit::market::MarketServer;

const NOW: &str = "2026-03-02T14:30:00+08:00";

struct Rig {
    server: MarketServer,
    clock: Arc<TestClock>,
    data: MarketData,
}

impl Rig {
    async fn start() -> Self {
        Self::with(QuoteSource::Tencent, Market::Cn).await
    }

    async fn with(first_source: QuoteSource, default_market: Market) -> Self {
        let (server, clock) = (MarketServer::start().await, TestClock::at(NOW));
        server.stamp(NOW);
        let relay_url = Some(server.url().parse().unwrap());
        let settings = MarketSettings { default_market, first_source, relay_url };
        Self { data: MarketData::new(Http::default(), &settings, clock.clone()), server, clock }
    }

    async fn quote(&self, text: &str) -> Result<Sourced<Quote>, MarketError> {
        self.data.quote(&symbol(text)).await
    }

    fn hosts_asked(&self) -> Vec<String> {
        self.server.requests().into_iter().map(|request| request.host).collect()
    }
}

fn symbol(text: &str) -> Symbol {
    text.parse().unwrap()
}
