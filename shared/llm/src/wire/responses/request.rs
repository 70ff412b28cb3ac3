use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::wire::body::{Body, filled};
use crate::wire::call_ids::CallIds;
use crate::{Message, Part, Request};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        role: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
        content: Vec<Content<'a>>,
    },
    FunctionCall {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        call_id: Cow<'a, str>,
        name: &'a str,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: Cow<'a, str>,
        output: &'a str,
    },
    #[serde(untagged)]
    Reasoning(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    InputText { text: &'a str },
    InputImage { image_url: String, detail: &'static str },
    OutputText { text: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
    /// Strict mode refuses a schema with optional arguments.
    strict: bool,
}

pub(crate) fn body(to: &Endpoint, request: Request<'_>) -> serde_json::Result<Vec<u8>> {
    let settings = &to.settings;
    let tools = request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.input_schema,
        strict: false,
    });
    let effort = |on| json!({"effort": if on { "medium" } else { "none" }});

    let mut body = Body::new(&settings.extra_body);
    body.set("model", &settings.model)?;
    body.set("stream", true)?;
    body.set("store", false)?;
    body.set("include", ["reasoning.encrypted_content"])?;
    body.set("max_output_tokens", settings.max_tokens)?;
    body.set_some("temperature", settings.temperature)?;
    body.set_some("reasoning", settings.thinking.map(effort))?;
    body.set_some("prompt_cache_key", to.prompt_cache_key(request))?;
    body.set_some("tools", (tools.len() > 0).then(|| tools.collect::<Vec<_>>()))?;
    body.set_some("instructions", filled(request.system))?;
    body.set("input", items(request.messages, &to.origin)?)?;
    body.finish()
}

fn items<'a>(messages: &'a [Message], origin: &str) -> serde_json::Result<Vec<Item<'a>>> {
    let mut items = Vec::with_capacity(messages.len());
    let mut ids = CallIds::default();
    for message in messages {
        match message {
            Message::User { text } => items.extend(filled(text).map(|text| Item::Message {
                id: None,
                role: "user",
                phase: None,
                content: vec![Content::InputText { text }],
            })),
            Message::Images { images } => {
                let content = images
                    .iter()
                    .map(|image| Content::InputImage {
                        image_url: image.data_url(),
                        detail: "auto",
                    })
                    .collect();
                items.push(Item::Message { id: None, role: "user", phase: None, content });
            }
            Message::Assistant { parts } => assistant(parts, origin, &mut ids, &mut items)?,
            Message::Results { results } => {
                items.extend(results.iter().map(|result| Item::FunctionCallOutput {
                    call_id: ids.of_result(&result.call_id),
                    output: &result.text,
                }));
            }
        }
    }
    Ok(items)
}

/// The provider refuses a reasoning item without the item that followed it, and that item's id
/// without the reasoning. So the id is kept with the reasoning, and they go out together or not at all.
fn assistant<'a>(
    parts: &'a [Part],
    origin: &str,
    ids: &mut CallIds<'a>,
    items: &mut Vec<Item<'a>>,
) -> serde_json::Result<()> {
    let mut waiting: Vec<&Value> = Vec::new();
    for part in parts {
        let id =
            |kind: &str| waiting.last().copied().and_then(|signed| signed["next"][kind].as_str());
        let item = match part {
            Part::Reasoning(reasoning) => {
                waiting.extend(reasoning.signed_for(origin));
                continue;
            }
            Part::Text { text, .. } if filled(text).is_none() => continue,
            Part::Text { text, phase } => Item::Message {
                id: id("message"),
                role: "assistant",
                phase: phase.as_deref(),
                content: vec![Content::OutputText { text }],
            },
            Part::Call(call) => Item::FunctionCall {
                id: id("function_call"),
                call_id: ids.of_call(&call.id),
                name: &call.name,
                arguments: serde_json::to_string(&call.arguments)?,
            },
        };
        items.extend(waiting.drain(..).map(|signed| Item::Reasoning(&signed["item"])));
        items.push(item);
    }
    Ok(())
}
