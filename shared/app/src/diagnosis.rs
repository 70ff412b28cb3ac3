//! The facts behind `xclaw status` and `setup`.

use std::time::Duration;

use jiff::civil::Date;
use xclaw_agent::TurnError;
use xclaw_core::http::Http;
use xclaw_core::ports::Depth;
use xclaw_core::repo::usage::{self, Usage};
use xclaw_core::settings::ModelSettings;
use xclaw_core::{OwnerId, Redactor};
use xclaw_llm::{Client, ErrorKind, Image, Message, Model, ModelError, Request};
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
        let (queue, pushes) = tokio::try_join!(self.0.queue.depth(), self.0.pushes.depth())?;
        Ok(Status { queue, pushes, today, owner_usage, total_usage })
    }
}

pub fn describe(model: &ModelSettings) -> String {
    format!("{}/{}", model.provider.name(), model.model)
}

/// Asks one model for a word.
pub async fn check_model(model: &ModelSettings, redactor: &Redactor) -> Result<(), ModelError> {
    ask_model(model, redactor, None).await
}

/// The same, after showing it `image`.
pub(crate) async fn ask_model(
    model: &ModelSettings,
    redactor: &Redactor,
    image: Option<Image>,
) -> Result<(), ModelError> {
    let client = Client::new(Http::default(), model.clone(), None, redactor.clone());
    let mut messages = Vec::from_iter(image.map(|image| Message::Images { images: vec![image] }));
    messages.push(Message::User { text: "请只回复：好".into() });
    let request =
        Request {
            system: "这是一次连接测试。", tools: &[], messages: &messages, cache_key: None
        };
    match tokio::time::timeout(MODEL_CHECK_TIME, client.complete(request, None)).await {
        Ok(reply) => reply.map(drop),
        Err(_) => Err(ModelError::new(ErrorKind::Timeout, "no reply within a minute")),
    }
}
