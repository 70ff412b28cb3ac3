//! `Research` and its tools on SQLite, with stand-ins for the market, the model and the time.

// Unit tests and integration tests each use a part of it.
#![allow(dead_code)]

use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use xclaw_agent::{Agency, Registry, ToolContext, ToolOutcome};
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::Sources;
use xclaw_core::{Principal, Settings};
use xclaw_llm::Client;
use xclaw_market::MarketData;
use xclaw_research::{Parts, Research};
use xclaw_testkit::TestClock;
use xclaw_testkit::market::MarketServer;
use xclaw_testkit::model::{KEY, ModelServer};

/// A Monday, after the mainland's and Hong Kong's close.
pub(crate) const NOW: &str = "2026-03-02T17:00:00+08:00";

pub(crate) struct Rig {
    pub server: MarketServer,
    pub model: ModelServer,
    pub clock: Arc<TestClock>,
    pub db: Db,
    pub research: Research,
    /// The analysts' tools and the built-in ones.
    pub registry: Registry,
    pub folder: TempDir,
}

impl Rig {
    /// With a model that has nothing to say.
    pub(crate) async fn start() -> Self {
        Self::with(NOW, ModelServer::scripted(Vec::new()).await, json!({})).await
    }

    /// `settings` is an object with the configuration file's keys.
    pub(crate) async fn with(now: &str, model: ModelServer, settings: Value) -> Self {
        let (server, clock) = (MarketServer::start().await, TestClock::at(now));
        server.stamp(now);
        let folder = tempfile::tempdir().unwrap();
        let bars = folder.path().join("bars");
        std::fs::create_dir(&bars).unwrap();
        let mut all = json!({"market_relay_url": server.url(), "market_data_dir": bars});
        all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        let sources = Sources::default().with_yaml("rig.yaml", &all.to_string()).unwrap();
        let mut settings = Settings::read(&sources).unwrap();
        settings.model.base_url = model.url().parse().unwrap();
        settings.model.api_key = Some(xclaw_core::Secret::new(KEY));

        let ports = xclaw_local::open(folder.path(), clock.clone()).unwrap();
        let db = Db::new(ports.store, ports.blobs.clone(), clock.clone());
        let market = Arc::new(MarketData::new(Http::default(), &settings.market, db.clone()));
        let client =
            Client::new(Http::default(), settings.model.clone(), None, settings.redactor.clone());
        let agency = Agency {
            model: Arc::new(client),
            settings: settings.agent.clone(),
            timezone: settings.timezone.clone(),
            parallel_tools: settings.research.parallel_tools,
        };
        let commissions = settings.commissions;
        let research = Research::new(Parts {
            db: db.clone(),
            blobs: ports.blobs,
            market: market.clone(),
            agency,
            settings,
        });
        let mut skills = xclaw_tools::builtin(market, commissions);
        skills.push(research.skill());
        let registry = Registry::new(skills, &["investment".into()]);
        Self { server, model, clock, db, research, registry, folder }
    }

    /// The context of a new call by the owner called `name`.
    pub(crate) fn context(&self, name: &str) -> ToolContext {
        ToolContext::new(Principal::administrator().owner(name).unwrap(), self.db.clone())
    }

    /// As the owner `me`.
    pub(crate) async fn run(&self, tool: &str, args: Value) -> ToolOutcome {
        self.run_in(&self.context("me"), tool, args).await
    }

    pub(crate) async fn run_in(
        &self,
        context: &ToolContext,
        tool: &str,
        args: Value,
    ) -> ToolOutcome {
        let args = serde_json::from_value(args).unwrap();
        self.registry.run(tool, args, context).await.unwrap()
    }

    /// Puts a file in `market_data_dir`.
    pub(crate) fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join("bars").join(name), content).unwrap();
    }
}
