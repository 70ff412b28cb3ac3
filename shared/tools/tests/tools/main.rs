//! The tools as the model and programs see them, against the stand-in's synthetic figures.

#![allow(clippy::unwrap_used, clippy::panic)]

mod analytics;
mod bars_files;
mod charts;
mod etf_premium;
mod rates_and_days;
mod research;
mod stock_backtest;
mod stock_history;
mod stock_indicators;
mod stock_quote;

use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use xclaw_agent::{Registry, ToolContext, ToolOutcome};
use xclaw_core::Principal;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::MarketSettings;
use xclaw_market::MarketData;
use xclaw_testkit::TestClock;
use xclaw_testkit::market::MarketServer;

/// A Monday, in the mainland's and Hong Kong's afternoon session.
const NOW: &str = "2026-03-02T14:30:00+08:00";

struct Rig {
    server: MarketServer,
    clock: Arc<TestClock>,
    registry: Registry,
    context: ToolContext,
    folder: TempDir,
}

impl Rig {
    async fn start() -> Self {
        Self::at(NOW).await
    }

    async fn at(now: &str) -> Self {
        let (server, clock) = (MarketServer::start().await, TestClock::at(now));
        server.stamp(now);
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("bars")).unwrap();
        let settings = MarketSettings {
            relay_url: server.url().parse().ok(),
            data_dir: Some(folder.path().join("bars")),
            ..MarketSettings::default()
        };
        let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs, clock.clone());
        let market = Arc::new(MarketData::new(Http::default(), &settings, db.clone()));
        let registry =
            Registry::new(xclaw_tools::builtin(market, Default::default()), &["investment".into()]);
        let context = ToolContext::new(Principal::administrator().owner("me").unwrap(), db);
        Self { server, clock, registry, context, folder }
    }

    async fn run(&self, tool: &str, args: Value) -> ToolOutcome {
        let args = serde_json::from_value(args).unwrap();
        self.registry.run(tool, args, &self.context).await.unwrap()
    }

    /// Puts a file in `market_data_dir`.
    fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join("bars").join(name), content).unwrap();
    }
}

fn pick(outcome: &ToolOutcome, keys: &[&str]) -> Value {
    keys.iter().map(|key| outcome.data.get(key).unwrap().clone()).collect()
}
