use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};
use xclaw_core::settings::ModelSettings;

use crate::endpoint::Endpoint;
use crate::wire::body::{Body, filled};
use crate::wire::call_ids::CallIds;
use crate::{Message, Part, Reasoning, Request};

const LEAST_THINKING_BUDGET: u32 = 1024;
/// An error result may not be blank.
const BLANK_RESULT: &str = "（无内容）";

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Marked<Block<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: Cow<'a, str>, name: &'a str, input: &'a Map<String, Value> },
    ToolResult { tool_use_id: Cow<'a, str>, content: &'a str, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: String,
}

/// Something at which a cached prefix may end.
#[derive(Serialize)]
struct Marked<T> {
    #[serde(flatten)]
    item: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CacheControl {
    Ephemeral,
}

fn unmarked<T>(item: T) -> Marked<T> {
    Marked { item, cache_control: None }
}

fn mark_last<T>(items: &mut [Marked<T>]) {
    if let Some(last) = items.last_mut() {
        last.cache_control = Some(CacheControl::Ephemeral);
    }
}

pub(crate) fn body(to: &Endpoint, request: Request<'_>) -> serde_json::Result<Vec<u8>> {
    let settings = &to.settings;
    let mut tools: Vec<_> = request.tools.iter().map(unmarked).collect();
    let mut system = filled(request.system).map(|text| [unmarked(Block::Text { text })]);
    let mut turns = turns(request.messages, &to.origin);
    if request.cache_key.is_some() {
        // The provider reads the tools first, so a marker on the system prompt covers both.
        match &mut system {
            Some(system) => mark_last(system),
            None => mark_last(&mut tools),
        }
        if let Some(last) = turns.last_mut() {
            mark_last(&mut last.content);
        }
    }

    let mut body = Body::new(&settings.extra_body);
    body.set("model", &settings.model)?;
    body.set("stream", true)?;
    body.set("max_tokens", settings.max_tokens)?;
    body.set_some("temperature", settings.temperature)?;
    body.set_some("thinking", settings.thinking.map(|on| thinking(on, settings)))?;
    body.set_some("tools", (!tools.is_empty()).then_some(tools))?;
    body.set_some("system", system)?;
    body.set("messages", turns)?;
    body.finish()
}

fn thinking(on: bool, ModelSettings { model, max_tokens, .. }: &ModelSettings) -> Value {
    if !on {
        json!({"type": "disabled"})
    } else if model.contains("claude") && !model.contains("-4-5") {
        json!({"type": "adaptive"})
    } else {
        json!({"type": "enabled", "budget_tokens": LEAST_THINKING_BUDGET.max(max_tokens / 2)})
    }
}

fn turns<'a>(messages: &'a [Message], origin: &str) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn<'_>> = Vec::with_capacity(messages.len());
    let mut ids = CallIds::default();
    for message in messages {
        let (role, blocks) = match message {
            Message::User { text } => ("user", Vec::from_iter(text_block(text))),
            Message::Images { images } => {
                let blocks = images.iter().map(|image| Block::Image {
                    source: Source { media_type: &image.media_type, data: image.base64() },
                });
                ("user", blocks.collect())
            }
            Message::Assistant { parts } => ("assistant", assistant(parts, origin, &mut ids)),
            Message::Results { results } => {
                let blocks = results.iter().map(|result| Block::ToolResult {
                    tool_use_id: ids.of_result(&result.call_id),
                    content: filled(&result.text).unwrap_or(BLANK_RESULT),
                    is_error: result.is_error,
                });
                ("user", blocks.collect())
            }
        };
        let content = blocks.into_iter().map(unmarked);
        match turns.last_mut() {
            _ if content.len() == 0 => {}
            Some(last) if last.role == role => last.content.extend(content),
            _ => turns.push(Turn { role, content: content.collect() }),
        }
    }
    turns
}

fn assistant<'a>(parts: &'a [Part], origin: &str, ids: &mut CallIds<'a>) -> Vec<Block<'a>> {
    let blocks = parts.iter().filter_map(|part| match part {
        Part::Text { text, .. } => text_block(text),
        Part::Reasoning(reasoning) => thinking_block(reasoning, origin),
        Part::Call(call) => Some(Block::ToolUse {
            id: ids.of_call(&call.id),
            name: &call.name,
            input: &call.arguments,
        }),
    });
    let mut blocks: Vec<_> = blocks.collect();
    // A message may not end with thinking.
    while let Some(Block::Thinking { .. } | Block::RedactedThinking { .. }) = blocks.last() {
        blocks.pop();
    }
    blocks
}

fn text_block(text: &str) -> Option<Block<'_>> {
    filled(text).map(|text| Block::Text { text })
}

fn thinking_block<'a>(reasoning: &'a Reasoning, origin: &str) -> Option<Block<'a>> {
    let signed = reasoning.signed_for(origin)?;
    Some(match signed["data"].as_str() {
        Some(data) => Block::RedactedThinking { data },
        None => {
            Block::Thinking { thinking: &reasoning.text, signature: signed["signature"].as_str()? }
        }
    })
}
