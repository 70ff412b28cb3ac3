//! A turn with a scripted model, which tries the loop and its tools without a key.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::Value;
use xclaw_agent::{
    Engine, Input, Parts, Progress, Skill, Toolbox, TurnError, TurnId, TurnRequest, Watch,
};
use xclaw_core::db::Db;
use xclaw_core::ports::Ports;
use xclaw_core::repo::usage::Usage;
use xclaw_core::{OwnerId, Settings, SystemClock};
use xclaw_llm::{
    Message, Model, ModelError, OnDelta, Part, Reply, Request, Stop, ToolCall, ToolResult,
};

const LAST_WORDS: &str = "自检结束。";

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RehearsalError {
    #[error(transparent)]
    Turn(#[from] TurnError),
    #[error("the turn did not end with the model's answer: {0:?}")]
    Unanswered(Progress),
}

/// Makes one call a step, and keeps what comes back.
struct Script {
    calls: Vec<(&'static str, Value)>,
    heard: Mutex<Vec<ToolResult>>,
}

#[async_trait]
impl Model for Script {
    async fn complete(
        &self,
        request: Request<'_>,
        _: Option<OnDelta<'_>>,
    ) -> Result<Reply, ModelError> {
        let results = request.messages.iter().flat_map(|message| match message {
            Message::Results { results } => results.as_slice(),
            _ => &[],
        });
        let results: Vec<_> = results.cloned().collect();
        let part = match self.calls.get(results.len()) {
            Some((name, arguments)) => Part::Call(ToolCall {
                id: format!("call-{}", results.len()),
                name: (*name).into(),
                arguments: arguments.as_object().cloned().unwrap_or_default(),
            }),
            None => Part::text(LAST_WORDS),
        };
        *self.heard.lock().unwrap_or_else(PoisonError::into_inner) = results;
        let (stop, usage) = (Stop::Finished, Usage::default());
        Ok(Reply { parts: vec![part], broken_calls: Vec::new(), stop, usage })
    }
}

/// Runs a turn whose model makes `calls` to `skill`, and returns the results that reached the
/// model. The turn is stored, so `ports` should be throw-away ones.
pub async fn run(
    ports: Ports,
    settings: &Settings,
    owner: OwnerId,
    skill: Skill,
    calls: Vec<(&'static str, Value)>,
) -> Result<Vec<ToolResult>, RehearsalError> {
    let script = Arc::new(Script { calls, heard: Mutex::default() });
    let engine = Engine::new(Parts {
        db: Db::new(ports.store, ports.blobs, Arc::new(SystemClock)),
        queue: ports.queue,
        model: script.clone(),
        vision: None,
        tools: Arc::new(Toolbox::new(vec![skill], Vec::new(), &settings.enabled_skills)),
        settings: settings.agent.clone(),
        timezone: settings.timezone.clone(),
    });
    let input = Input::Message("自检".into());
    let request = TurnRequest::new(TurnId::random(&owner), owner, "rehearsal", input);
    match engine.run(&request, Watch::default()).await? {
        Progress::Ended(ending) if ending.reply == LAST_WORDS => {
            Ok(script.heard.lock().unwrap_or_else(PoisonError::into_inner).clone())
        }
        other => Err(RehearsalError::Unanswered(other)),
    }
}
