//! The product put together: chat, quick commands, the queue's consumer and the HTTP routes.
//!
//! A binary chooses the adapters, and everything above them is the same everywhere.

mod chat;
mod config;
pub mod diagnosis;
pub mod doctor;
pub mod http;
mod mcp;
mod platforms;
mod quick;
pub mod rehearsal;
mod sessions;
mod statement;
mod uploads;
mod worker;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use xclaw_agent::{Agency, Catalog, Engine, Parts, Registry, ToolContext, ToolOutcome, Toolbox};
use xclaw_channels::Channels;
use xclaw_core::db::{Db, DbError};
use xclaw_core::http::Http;
use xclaw_core::ports::{Ports, Queue};
use xclaw_core::repo::{files, links};
use xclaw_core::settings::ModelSettings;
use xclaw_core::{Clock, OwnerId, Settings};
use xclaw_jobs::Jobs;
use xclaw_llm::Client;
use xclaw_market::MarketData;
use xclaw_research::Research;
use xclaw_skills::{Library, SkillError, Summary};

pub use chat::{BadMessage, Inbound};
pub use config::Config;
pub use sessions::TranscriptError;
pub use statement::STATEMENT_BYTES;
pub use uploads::UploadError;
pub use worker::{Handled, note_last_failure};
pub use xclaw_tools::BarsFile;

/// Clones share everything.
#[derive(Clone)]
pub struct App(Arc<Shared>);

struct Shared {
    settings: Settings,
    channels: Channels,
    db: Db,
    queue: Arc<dyn Queue>,
    pushes: Arc<dyn Queue>,
    market: Arc<MarketData>,
    jobs: Jobs,
    research: Research,
    extensions: config::Extensions,
    installed: Arc<Library>,
    servers: Arc<xclaw_mcp::Servers>,
    tools: Arc<Toolbox>,
    /// What MCP clients are offered.
    exported: OnceLock<Arc<Toolbox>>,
    engine: Engine,
    /// Turns under way. They are tasks of their own, so that a client that leaves does not end one.
    turns: TaskTracker,
    /// Tells the reports under way to let go.
    closing: CancellationToken,
}

impl App {
    /// Wires the product. Nothing is read or connected until it is needed.
    pub fn new(config: Config, ports: Ports, clock: Arc<dyn Clock>) -> Self {
        let Config { settings, channels, extensions } = config;
        let http = Http::default();
        let db = Db::new(ports.store.clone(), ports.blobs.clone(), clock);
        let market = Arc::new(MarketData::new(http.clone(), &settings.market, db.clone()));
        let client = |model| {
            let (fallback, redactor) = (settings.fallback_model.clone(), settings.redactor.clone());
            Arc::new(Client::new(http.clone(), model, fallback, redactor))
        };
        let agency = Agency {
            model: client(settings.model.clone()),
            settings: settings.agent.clone(),
            timezone: settings.timezone.clone(),
            parallel_tools: settings.research.parallel_tools,
        };
        let model = settings.research.model.clone().unwrap_or_else(|| settings.model.model.clone());
        let research = Research::new(xclaw_research::Parts {
            db: db.clone(),
            blobs: ports.blobs.clone(),
            market: market.clone(),
            agency: Agency {
                model: client(ModelSettings { model, ..settings.model.clone() }),
                ..agency.clone()
            },
            settings: settings.clone(),
        });
        let jobs = Jobs::new(xclaw_jobs::Parts {
            db: db.clone(),
            ports: ports.clone(),
            market: market.clone(),
            channels: channels.clone(),
            research: research.clone(),
            settings: settings.clone(),
        });
        let mut skills = xclaw_tools::builtin(market.clone(), settings.commissions);
        skills.extend([xclaw_tools::messaging(channels.clone()), jobs.skill(), research.skill()]);
        skills.extend([statement::skill(market.clone()), xclaw_files::skill()]);
        skills.extend(xclaw_web::skills(&extensions.web, &http, &settings.timezone));
        skills.extend([xclaw_agent::planning(), xclaw_agent::sub_agent(agency.clone())]);
        skills.extend(extensions.persona.as_ref().map(xclaw_agent::Persona::skill));
        let is_taken = |name: &str| {
            extensions.own.iter().flat_map(|own| own.tool_names()).any(|own| own == name)
        };
        skills.retain(|skill| !skill.tool_names().any(is_taken));
        skills.extend(extensions.own.iter().cloned());
        let own = extensions.skills.clone().showing(extensions.shown(&settings, &channels));
        let installed = Library::new(own, &settings, db.clone(), http.clone());
        let servers = xclaw_mcp::Servers::new(&extensions.mcp, &db, &settings.redactor);
        let catalogs: Vec<Arc<dyn Catalog>> = vec![installed.clone(), servers.clone()];
        let tools = Arc::new(Toolbox::new(skills, catalogs, &settings.enabled_skills));
        let engine = Engine::new(Parts {
            db: db.clone(),
            queue: ports.queue.clone(),
            model: agency.model,
            vision: settings.vision_model.clone().map(|model| {
                Arc::new(Client::new(http.clone(), model, None, settings.redactor.clone())) as _
            }),
            tools: tools.clone(),
            settings: settings.agent.clone(),
            timezone: settings.timezone.clone(),
        });
        for warning in &settings.warnings {
            tracing::warn!("{warning}");
        }
        Self(Arc::new(Shared {
            settings,
            channels,
            db,
            queue: ports.queue,
            pushes: ports.pushes,
            market,
            jobs,
            research,
            extensions,
            installed,
            servers,
            tools,
            exported: OnceLock::new(),
            engine,
            turns: TaskTracker::new(),
            closing: CancellationToken::new(),
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn channels(&self) -> &Channels {
        &self.0.channels
    }

    pub fn jobs(&self) -> &Jobs {
        &self.0.jobs
    }

    pub fn db(&self) -> &Db {
        &self.0.db
    }

    /// The owner of the holdings, watchlist and memory that `speaker` uses.
    pub async fn home(&self, speaker: &OwnerId) -> Result<OwnerId, DbError> {
        links::home(&self.0.db, speaker).await
    }

    /// The enabled built-in tools.
    pub fn registry(&self) -> &Registry {
        self.0.tools.builtin()
    }

    /// What to tell a user if `enabled_skills` leaves the built-in `tool` out.
    fn why_off(&self, tool: &str) -> Option<String> {
        if self.registry().contains(tool) {
            return None;
        }
        let mut skills = self.0.tools.builtin_skills().iter();
        let skill = skills.find(|skill| skill.tool_names().any(|name| name == tool));
        let skill = skill.map_or(tool, |skill| skill.name());
        Some(format!("这项功能没有启用：请在配置的 enabled_skills 中加入 {skill}。"))
    }

    /// Every enabled tool, those of skills and MCP servers included.
    pub async fn tools(&self) -> Arc<Registry> {
        self.0.tools.current().await
    }

    pub async fn has_tool(&self, name: &str) -> bool {
        self.0.tools.having(name).await.contains(name)
    }

    pub fn skills(&self) -> &Library {
        &self.0.installed
    }

    /// Every skill, whether it is built in or not, and whether it loads or not.
    pub async fn list_skills(&self) -> Result<Vec<Summary>, SkillError> {
        self.0.installed.list(self.0.tools.builtin_skills()).await
    }

    pub async fn remove_skill(&self, name: &str) -> Result<Summary, SkillError> {
        self.0.installed.remove(name, self.0.tools.builtin_skills()).await
    }

    /// Runs a tool for `owner` with no model.
    pub async fn run_tool(
        &self,
        owner: OwnerId,
        name: &str,
        args: Map<String, Value>,
    ) -> Result<ToolOutcome, DbError> {
        let context = ToolContext::of(owner, self.0.db.clone()).await?;
        self.run_tool_in(&context, name, args).await
    }

    /// The same where the owner has been looked up, so that several calls can start at one moment.
    pub async fn run_tool_in(
        &self,
        context: &ToolContext,
        name: &str,
        args: Map<String, Value>,
    ) -> Result<ToolOutcome, DbError> {
        self.0.tools.having(name).await.run(name, args, context).await
    }

    /// Runs `stock_backtest` on the bars of `file`. Its `symbol` may be blank.
    pub async fn backtest_file(
        &self,
        owner: OwnerId,
        file: BarsFile,
        args: Map<String, Value>,
    ) -> Result<ToolOutcome, DbError> {
        let Shared { settings, db, .. } = &*self.0;
        let market = Arc::new(MarketData::new(Http::default(), &settings.market, db.clone()));
        let tools = vec![xclaw_tools::backtest_of(file, market, settings.commissions)];
        let context = ToolContext::new(owner, db.clone());
        Registry::new(tools, &[]).run("stock_backtest", args, &context).await
    }

    /// The content of one of `owner`'s attachments.
    pub async fn file(&self, owner: &OwnerId, id: &str) -> Result<Option<Vec<u8>>, DbError> {
        Ok(files::load(&self.0.db, owner.principal(), id).await?.map(|(content, _)| content.into()))
    }

    /// Gives running turns `grace` to end. The rest are saved and queued for the next start.
    pub async fn shut_down(&self, grace: Duration) {
        self.0.turns.close();
        let _ = tokio::time::timeout(grace, self.0.turns.wait()).await;
        self.0.engine.suspend_all();
        self.0.closing.cancel();
        self.0.turns.wait().await;
        self.0.servers.close();
    }
}
