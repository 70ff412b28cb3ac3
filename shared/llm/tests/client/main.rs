//! The client against the strict stand-in, in every format.

#![allow(clippy::unwrap_used)]

mod conversations;
mod failures;

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Map, json};
use xclaw_core::http::Http;
use xclaw_core::settings::{Api, ModelSettings, Provider};
use xclaw_core::{Redactor, Secret};
use xclaw_llm::{Client, Delta, Message, Model, ModelError, Reply, Request, ToolDefinition};
use xclaw_testkit::model::{KEY, ModelServer};

const APIS: [Api; 3] = [Api::Messages, Api::Chat, Api::Responses];

fn settings(server: &ModelServer, api: Api) -> ModelSettings {
    let provider = match api {
        Api::Messages => Provider::Anthropic,
        Api::Chat => Provider::DeepSeek,
        Api::Responses => Provider::OpenAi,
    };
    ModelSettings {
        provider,
        api,
        base_url: server.url().parse().unwrap(),
        api_key: Some(Secret::new(KEY)),
        model: provider.default_model().into(),
        max_tokens: 4096,
        temperature: None,
        timeout: Duration::from_secs(60),
        thinking: None,
        extra_body: Map::new(),
        anthropic_version: "2023-06-01".into(),
    }
}

fn client(main: ModelSettings, fallback: Option<ModelSettings>) -> Client {
    Client::new(Http::default(), main, fallback, Redactor::new([Secret::new("another-secret")]))
}

fn user(text: &str) -> Message {
    Message::User { text: text.into() }
}

fn request(messages: &[Message]) -> Request<'_> {
    static TOOLS: std::sync::LazyLock<[ToolDefinition; 1]> =
        std::sync::LazyLock::new(|| [ToolDefinition::from_mcp(&json!({"name": "quote"})).unwrap()]);
    Request { system: "你是助手", tools: &*TOOLS, messages, cache_key: Some("chat") }
}

/// Asks with nobody watching.
async fn ask(client: &Client) -> Result<Reply, ModelError> {
    client.complete(request(&[user("你好")]), None).await
}

/// The outcome, and the pieces of text that were shown.
async fn watch(client: &Client) -> (Result<Reply, ModelError>, Vec<String>) {
    let shown = Mutex::new(Vec::new());
    let on_delta = |delta: Delta<'_>| {
        if let Delta::Text(text) = delta {
            shown.lock().unwrap().push(text.to_owned());
        }
    };
    let outcome = client.complete(request(&[user("你好")]), Some(&on_delta)).await;
    (outcome, shown.into_inner().unwrap())
}
