//! The facts behind `xclaw status`, `doctor` and `setup`.

use std::sync::Arc;
use std::time::Duration;

use jiff::civil::Date;
use xclaw_agent::TurnError;
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::http::Http;
use xclaw_core::ports::{Depth, Expect, Key, QueueError};
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::settings::ModelSettings;
use xclaw_core::{OwnerId, Redactor, Settings, SystemClock};
use xclaw_llm::{Client, ErrorKind, Message, Model, ModelError, Request};
pub use xclaw_market::{Source, quote_sources};

use crate::App;

const MODEL_CHECK_TIME: Duration = Duration::from_secs(60);

#[derive(Debug)]
#[non_exhaustive]
pub struct Status {
    pub queue: Depth,
    /// Its dead letters are those of `queue`.
    pub pushes: Depth,
    pub today: Date,
    pub owner_usage: Usage,
    pub total_usage: Usage,
}

impl App {
    pub async fn status(&self, owner: &OwnerId) -> Result<Status, TurnError> {
        let (db, today) = (&self.0.db, self.0.engine.today());
        let (owner_usage, total_usage) =
            tokio::try_join!(usage::of_owner(db, owner, today), usage::of_deployment(db, today))?;
        let (queue, pushes) = tokio::try_join!(self.queue_depth(), self.0.pushes.depth())?;
        Ok(Status { queue, pushes, today, owner_usage, total_usage })
    }

    pub async fn queue_depth(&self) -> Result<Depth, QueueError> {
        self.0.queue.depth().await
    }

    /// How many strategies load, and what is wrong with their files.
    pub async fn check_strategies(&self) -> (usize, Vec<String>) {
        self.0.research.check_strategies().await
    }

    /// Writes a record that expires in a minute.
    pub async fn check_store(&self) -> Result<(), DbError> {
        #[derive(serde::Serialize, serde::Deserialize)]
        struct Probe {}
        impl Record for Probe {}

        let mut changes = Changes::default();
        let expires = self.0.db.clock().after(Duration::from_secs(60));
        changes.put_until(Key::new("doctor", "probe"), &Probe {}, Expect::Anything, expires);
        self.0.db.commit(changes).await.map(drop)
    }
}

/// Asks one model for a word.
pub async fn check_model(model: &ModelSettings, redactor: &Redactor) -> Result<(), ModelError> {
    let client = Client::new(Http::default(), model.clone(), None, redactor.clone());
    let messages = [Message::User { text: "请只回复：好".into() }];
    let request =
        Request {
            system: "这是一次连接测试。", tools: &[], messages: &messages, cache_key: None
        };
    match tokio::time::timeout(MODEL_CHECK_TIME, client.complete(request, None)).await {
        Ok(reply) => reply.map(drop),
        Err(_) => Err(ModelError::new(ErrorKind::Timeout, "no reply within a minute")),
    }
}

/// Asks each source of quotes for one.
pub async fn check_sources(settings: &Settings) -> Vec<(Source, Result<(), String>)> {
    xclaw_market::check_sources(Http::default(), &settings.market, Arc::new(SystemClock)).await
}
