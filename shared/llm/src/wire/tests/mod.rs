mod recorded;
mod requests;
mod streams;

use std::time::Duration;

use serde_json::{Map, Value};
use xclaw_core::settings::{Api, ModelSettings, Provider};

use super::{Decoder, StreamError, request_body};
use crate::draft::Draft;
use crate::endpoint::Endpoint;
use crate::{Delta, Message, Request};

const APIS: [Api; 3] = [Api::Messages, Api::Chat, Api::Responses];

#[derive(Debug, PartialEq)]
struct Decoded {
    draft: Draft,
    shown_text: String,
    shown_reasoning: String,
}

fn decode<'a>(
    api: Api,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Decoded, StreamError> {
    let (mut shown_text, mut shown_reasoning) = (String::new(), String::new());
    let mut emit = |delta: Delta<'_>| match delta {
        Delta::Text(text) => shown_text.push_str(text),
        Delta::Reasoning(text) => shown_reasoning.push_str(text),
    };
    let mut decoder = Decoder::new(api);
    chunks.into_iter().try_for_each(|chunk| decoder.push(chunk, &mut emit))?;
    let draft = decoder.finish(&mut emit);
    Ok(Decoded { draft, shown_text, shown_reasoning })
}

fn settings(provider: Provider, api: Api) -> ModelSettings {
    ModelSettings {
        provider,
        api,
        base_url: "http://127.0.0.1".parse().unwrap(),
        api_key: None,
        model: provider.default_model().into(),
        max_tokens: 4096,
        temperature: None,
        timeout: Duration::from_secs(1),
        thinking: None,
        extra_body: Map::new(),
        anthropic_version: String::new(),
    }
}

fn bare(messages: &[Message]) -> Request<'_> {
    Request { system: "", tools: &[], messages, cache_key: None }
}

fn written(to: &Endpoint, request: Request<'_>) -> Value {
    serde_json::from_slice(&request_body(to, request).unwrap()).unwrap()
}
