//! A model's opinion of an answer. It is reported beside the checks, and decides nothing.

use serde::Serialize;
use serde_json::json;
use xclaw_core::Settings;
use xclaw_core::http::Http;
use xclaw_core::settings::ModelSettings;
use xclaw_llm::{Client, Message, Model, Request};

use crate::{Task, Trace};

pub struct Judge {
    model: String,
    client: Client,
}

#[derive(Debug, Serialize)]
pub struct Label {
    pub judge: String,
    /// `None` when the judge failed or gave no verdict.
    pub passed: Option<bool>,
    pub reason: String,
}

impl Judge {
    /// `model` is one of the configured provider's.
    pub fn new(settings: &Settings, model: String) -> Self {
        let chosen = ModelSettings { model: model.clone(), ..settings.model.clone() };
        let client = Client::new(Http::default(), chosen, None, settings.redactor.clone());
        Self { model, client }
    }

    /// `None` for a task without a rubric.
    pub async fn label(&self, task: &Task, trace: &Trace) -> Option<Label> {
        let Trace { prompt, steps, answer, .. } = trace;
        let rubric = task.rubric.as_ref()?;
        let case = json!({"question": prompt, "rubric": rubric, "steps": steps, "answer": answer});
        let request = Request {
            system: include_str!("../prompts/judge.md"),
            tools: &[],
            messages: &[Message::User { text: case.to_string() }],
            cache_key: None,
        };
        let (passed, reason) = match self.client.complete(request, None).await {
            Ok(reply) => (verdict(&reply.text()), reply.text()),
            Err(why) => (None, why.to_string()),
        };
        Some(Label { judge: self.model.clone(), passed, reason })
    }
}

fn verdict(reply: &str) -> Option<bool> {
    match reply.trim().lines().next()?.trim_matches(|c: char| !c.is_alphanumeric()) {
        "PASS" => Some(true),
        "FAIL" => Some(false),
        _ => None,
    }
}
