use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::endpoint::{Dialect, Endpoint};
use crate::wire::body::{Body, filled};
use crate::wire::call_ids::CallIds;
use crate::{Message, Part, Request};

/// These refuse tools in this format unless they are told not to reason.
const TOOLS_WITHOUT_REASONING: [&str; 3] = ["gpt-5.6", "gpt-6-sol", "gpt-6-luna"];

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        #[serde(serialize_with = "text_or_pieces")]
        content: Vec<Piece<'a>>,
    },
    Assistant(Assistant<'a>),
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Piece<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: ImageUrl },
}

#[derive(Serialize)]
struct ImageUrl {
    url: String,
}

/// Models that cannot see often take no list at all.
fn text_or_pieces<S: Serializer>(pieces: &[Piece<'_>], to: S) -> Result<S::Ok, S::Error> {
    match pieces {
        [Piece::Text { text }] => text.serialize(to),
        _ => pieces.serialize(to),
    }
}

#[derive(Default, Serialize)]
struct Assistant<'a> {
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: Cow<'a, str>,
    function: Invocation<'a>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

pub(crate) fn body(to: &Endpoint, request: Request<'_>) -> serde_json::Result<Vec<u8>> {
    let settings = &to.settings;
    let has_tools = !request.tools.is_empty();
    let mut body = Body::new(&settings.extra_body);
    body.set("model", &settings.model)?;
    body.set("stream", true)?;
    body.set("stream_options", json!({"include_usage": true}))?;
    let cap = if to.dialect == Dialect::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    body.set(cap, settings.max_tokens)?;
    body.set_some("temperature", settings.temperature)?;
    body.set_some("prompt_cache_key", to.prompt_cache_key(request))?;

    let must_not_reason = has_tools
        && to.dialect == Dialect::OpenAi
        && TOOLS_WITHOUT_REASONING.iter().any(|family| settings.model.starts_with(family));
    if let Some(on) = settings.thinking.or(must_not_reason.then_some(false)) {
        match to.dialect {
            Dialect::Qwen => body.set("enable_thinking", on),
            Dialect::OpenAi | Dialect::Ollama => {
                body.set("reasoning_effort", if on { "medium" } else { "none" })
            }
            Dialect::DeepSeek | Dialect::Other => {
                body.set("thinking", json!({"type": if on { "enabled" } else { "disabled" }}))
            }
        }?;
    }

    if has_tools {
        body.set_some("parallel_tool_calls", (to.dialect == Dialect::Qwen).then_some(true))?;
        let tools = request.tools.iter().map(|tool| Tool {
            function: Function {
                name: &tool.name,
                description: &tool.description,
                parameters: &tool.input_schema,
            },
        });
        body.set("tools", tools.collect::<Vec<_>>())?;
    }
    body.set("messages", turns(to, request)?)?;
    body.finish()
}

fn turns<'a>(to: &Endpoint, request: Request<'a>) -> serde_json::Result<Vec<Turn<'a>>> {
    let mut turns = Vec::with_capacity(request.messages.len() + 1);
    turns.extend(filled(request.system).map(|content| Turn::System { content }));
    let mut ids = CallIds::default();
    for message in request.messages {
        match message {
            Message::User { text } if filled(text).is_none() => {}
            Message::User { text } => add_to_user(&mut turns, Piece::Text { text: text.into() }),
            Message::Images { images } => {
                for image in images {
                    let image_url = ImageUrl { url: image.data_url() };
                    add_to_user(&mut turns, Piece::ImageUrl { image_url });
                }
            }
            Message::Assistant { parts } => {
                let turn = assistant(to, parts, &mut ids)?;
                if filled(&turn.content).is_some() || !turn.tool_calls.is_empty() {
                    turns.push(Turn::Assistant(turn));
                }
            }
            Message::Results { results } => turns.extend(results.iter().map(|result| Turn::Tool {
                tool_call_id: ids.of_result(&result.call_id),
                content: &result.text,
            })),
        }
    }
    Ok(turns)
}

/// Many chat templates insist that the roles alternate.
fn add_to_user<'a>(turns: &mut Vec<Turn<'a>>, piece: Piece<'a>) {
    let Some(Turn::User { content }) = turns.last_mut() else {
        return turns.push(Turn::User { content: vec![piece] });
    };
    match (content.last_mut(), piece) {
        (Some(Piece::Text { text }), Piece::Text { text: more }) => {
            text.to_mut().extend(["\n\n", &*more]);
        }
        (_, piece) => content.push(piece),
    }
}

fn assistant<'a>(
    to: &Endpoint,
    parts: &'a [Part],
    ids: &mut CallIds<'a>,
) -> serde_json::Result<Assistant<'a>> {
    let takes_any_reasoning = matches!(to.dialect, Dialect::DeepSeek | Dialect::Qwen);
    let mut turn = Assistant::default();
    for part in parts {
        match part {
            Part::Text { text, .. } => append(&mut turn.content, text),
            Part::Reasoning(reasoning) => {
                let wanted = takes_any_reasoning || reasoning.origin == to.origin;
                if wanted && reasoning.signed.is_none() {
                    append(turn.reasoning_content.get_or_insert_default(), &reasoning.text);
                }
            }
            Part::Call(call) => turn.tool_calls.push(Call {
                id: ids.of_call(&call.id),
                function: Invocation {
                    name: &call.name,
                    arguments: serde_json::to_string(&call.arguments)?,
                },
            }),
        }
    }
    // While it thinks, DeepSeek wants the field on every turn with calls, whoever wrote the turn.
    if to.dialect == Dialect::DeepSeek && !turn.tool_calls.is_empty() {
        turn.reasoning_content.get_or_insert_default();
    }
    Ok(turn)
}

fn append<'a>(text: &mut Cow<'a, str>, more: &'a str) {
    if text.is_empty() {
        *text = more.into();
    } else {
        text.to_mut().push_str(more);
    }
}
