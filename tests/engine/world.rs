//! What outlives a process: the store, the clock, the model and the tools' outside effects.

use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use tempfile::TempDir;
use xclaw_agent::{
    Ending, Engine, Input, Parts, Progress, Skill, Toolbox, TurnError, TurnId, TurnRequest, Watch,
};
use xclaw_aws::Aws;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::ports::Ports;
use xclaw_core::settings::Sources;
use xclaw_core::{OwnerId, Principal, Settings};
use xclaw_llm::{Client, Model};
use xclaw_testkit::TestClock;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::faults::FaultyStore;
use xclaw_testkit::model::{Answer, KEY, ModelServer, Seen};

use crate::toybox::{self, Traces};

pub(crate) struct World {
    pub model: ModelServer,
    pub ports: Ports,
    pub db: Db,
    pub traces: Arc<Traces>,
    pub clock: Arc<TestClock>,
    _folder: TempDir,
}

pub(crate) struct Process {
    pub engine: Engine,
    pub store: Arc<FaultyStore>,
}

impl World {
    pub(crate) async fn on_sqlite(model: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        Self::new(None, ModelServer::start(model).await).await
    }

    pub(crate) async fn scripted(answers: Vec<Answer>) -> Self {
        Self::new(None, ModelServer::scripted(answers).await).await
    }

    /// One on SQLite, and one on DynamoDB where that is at hand.
    pub(crate) async fn on_each_store(
        model: impl Fn(&Seen) -> Answer + Clone + Send + Sync + 'static,
    ) -> Vec<Self> {
        let mut worlds = vec![Self::on_sqlite(model.clone()).await];
        if let Some(peers) = AwsPeers::from_env() {
            worlds.push(Self::new(Some(peers), ModelServer::start(model).await).await);
        }
        worlds
    }

    async fn new(peers: Option<AwsPeers>, model: ModelServer) -> Self {
        let (clock, folder) = (TestClock::at("2026-12-25T02:00:00Z"), TempDir::new().unwrap());
        let ports = match peers {
            Some(peers) => {
                let aws = Aws::emulated(&peers.dynamodb, &peers.moto);
                aws.ports(&peers.create().await.storage, clock.clone()).await.unwrap()
            }
            None => xclaw_local::open(folder.path(), clock.clone()).unwrap(),
        };
        let db = Db::new(ports.store.clone(), ports.blobs.clone(), clock.clone());
        Self { model, ports, db, traces: Arc::default(), clock, _folder: folder }
    }

    /// It speaks the Messages format, the strictest about history, unless `settings` say otherwise.
    pub(crate) fn process(&self, settings: &[(&str, &str)]) -> Process {
        self.process_with(settings, |_| vec![toybox::skill(&self.traces)])
    }

    pub(crate) fn process_with(
        &self,
        settings: &[(&str, &str)],
        skills: impl FnOnce(&Db) -> Vec<Skill>,
    ) -> Process {
        let model = [("base_url", self.model.url()), ("api_key", KEY)];
        let sources =
            Sources::default().with_values("the test", settings.iter().copied().chain(model));
        let settings = Settings::read(&sources).unwrap();
        let (ports, store) = FaultyStore::wrap(&self.ports);
        let db = Db::new(ports.store, ports.blobs, self.clock.clone());
        let tools = Arc::new(Toolbox::new(skills(&db), Vec::new(), &settings.enabled_skills));
        let client = |model| -> Arc<dyn Model> {
            Arc::new(Client::new(Http::default(), model, None, settings.redactor.clone()))
        };
        let engine = Engine::new(Parts {
            db,
            queue: ports.queue,
            model: client(settings.model),
            vision: settings.vision_model.map(client),
            tools,
            settings: settings.agent,
            timezone: TimeZone::get("Asia/Shanghai").unwrap(),
        });
        Process { engine, store }
    }

    pub(crate) fn let_leases_lapse(&self) {
        self.clock.advance(Duration::from_secs(20));
    }
}

impl Process {
    pub(crate) async fn run(&self, request: &TurnRequest) -> Result<Ending, TurnError> {
        match self.engine.run(request, Watch::default()).await? {
            Progress::Ended(ending) => Ok(ending),
            Progress::Suspended => panic!("the turn was suspended"),
        }
    }

    pub(crate) async fn say(&self, chat_id: &str, message: &str) -> String {
        self.run(&request(chat_id, message)).await.unwrap().reply
    }
}

pub(crate) fn owner(chat_id: &str) -> OwnerId {
    Principal::administrator().owner(chat_id).unwrap()
}

pub(crate) fn request(chat_id: &str, message: &str) -> TurnRequest {
    TurnRequest::new(
        TurnId::random(&owner(chat_id)),
        owner(chat_id),
        "main",
        Input::Message(message.into()),
    )
}

/// The results that the model was last given, joined.
pub(crate) fn results(seen: &Seen) -> String {
    seen.last_results().iter().map(|result| result.text.as_str()).collect::<Vec<_>>().join("|")
}
