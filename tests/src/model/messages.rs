//! Anthropic's Messages format.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::answer::Reply;
use super::seen::{Prompt, Role, Seen, is_identifier};
use super::stream::{Events, pieces};
use super::{digest, images, list, require, serial, string, text_of};

const CACHE_MARKERS: usize = 4;

pub(super) fn read(body: &Value, headers: &HeaderMap) -> Result<Prompt, String> {
    require(headers.contains_key("anthropic-version"), "`anthropic-version` is required")?;
    require(body["max_tokens"].is_u64(), "`max_tokens` is required")?;
    let mut prompt = Prompt::default();
    let marked = |object: &&Value| object.get("cache_control").is_some();
    let tools = list(body, "tools")?;
    let mut markers = tools.iter().chain([body]).filter(marked).count();
    for tool in tools {
        prompt.tool(tool, "input_schema")?;
    }
    for block in &blocks(&body["system"]) {
        markers += usize::from(marked(&block));
        prompt.system.push_str(filled_text(block)?);
    }

    let mut prefix = Prefix::new(body);
    for message in list(body, "messages")? {
        let role = match string(message, "role")? {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            other => return Err(format!("unexpected role {other}")),
        };
        let content = blocks(&message["content"]);
        let last = content.last().ok_or("a message must have content")?;
        require(last["type"] != "thinking", "a message cannot end with a thinking block")?;
        markers += content.iter().filter(marked).count();
        for block in &content {
            read_block(block, role, &prefix, &mut prompt)?;
        }
        prefix.add(message);
    }
    require(markers <= CACHE_MARKERS, "at most 4 blocks may have `cache_control`")?;
    Ok(prompt)
}

fn read_block(
    block: &Value,
    role: Role,
    prefix: &Prefix,
    prompt: &mut Prompt,
) -> Result<(), String> {
    match (string(block, "type")?, role) {
        ("text", _) => prompt.text(role, filled_text(block)?),
        ("image", Role::User) => {
            let source = &block["source"];
            require(source["type"] == "base64", "an image's source must be `base64`")?;
            prompt.image(images::decode(string(source, "media_type")?, string(source, "data")?)?);
        }
        ("thinking", Role::Assistant) => {
            require(block.get("cache_control").is_none(), "thinking takes no `cache_control`")?;
            let (text, signature) = (string(block, "thinking")?, string(block, "signature")?);
            require(signature.starts_with(&digest(text)), "invalid `signature` in thinking")?;
            let same = signature == prefix.sign(text);
            require(same, "this thinking block is bound to a different conversation")?;
            prompt.reasoning(text);
        }
        ("tool_use", Role::Assistant) => {
            let id = string(block, "id")?;
            require(is_identifier(id), "a call's id must match ^[a-zA-Z0-9_-]+$")?;
            prompt.call(id, string(block, "name")?, block["input"].clone())?;
        }
        ("tool_result", Role::User) => {
            let content = blocks(&block["content"]);
            let text = text_of(&content.into(), "text")?;
            let is_error = block["is_error"] == true;
            require(!is_error || !text.is_empty(), "an error result must have content")?;
            prompt.result(string(block, "tool_use_id")?, text, is_error);
        }
        (other, _) => return Err(format!("a {other} block cannot be in this message")),
    }
    Ok(())
}

fn filled_text(block: &Value) -> Result<&str, String> {
    let text = string(block, "text")?;
    require(!text.trim().is_empty(), "a text block must hold more than white space")?;
    Ok(text)
}

/// A string is short for one text block.
fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        other => other.as_array().cloned().unwrap_or_default(),
    }
}

/// Everything before a message, except where the cache markers are.
struct Prefix(DefaultHasher);

impl Prefix {
    fn new(body: &Value) -> Self {
        let mut prefix = Self(DefaultHasher::new());
        prefix.add_blocks(&body["system"]);
        prefix.add_blocks(&body["tools"]);
        prefix
    }

    fn add(&mut self, message: &Value) {
        message["role"].hash(&mut self.0);
        self.add_blocks(&message["content"]);
    }

    fn add_blocks(&mut self, content: &Value) {
        for mut block in blocks(content) {
            block.as_object_mut().map(|fields| fields.remove("cache_control"));
            block.hash(&mut self.0);
        }
    }

    fn sign(&self, thinking: &str) -> String {
        format!("{}.{:016x}", digest(thinking), self.0.finish())
    }
}

/// The signature of thinking that answers the request `body`.
pub(super) fn sign(body: &Value, thinking: &str) -> String {
    let mut prefix = Prefix::new(body);
    body["messages"].as_array().unwrap().iter().for_each(|message| prefix.add(message));
    prefix.sign(thinking)
}

pub(super) fn write(reply: &Reply, seen: &Seen) -> Events {
    let (input, output) = reply.usage(seen);
    let mut events = Events::default();
    events.named(json!({"type": "message_start", "message": {
        "id": format!("msg_{}", serial()), "type": "message", "role": "assistant",
        "model": seen.model, "content": [], "stop_reason": null,
        "usage": {
            "input_tokens": input.saturating_sub(reply.cached_tokens), "output_tokens": 1,
            "cache_read_input_tokens": reply.cached_tokens, "cache_creation_input_tokens": 0,
        },
    }}));

    let deltas = |kind: &str, key: &str, text: &str| -> Vec<Value> {
        pieces(text).iter().map(|piece| json!({"type": kind, key: piece})).collect()
    };
    let mut content = Vec::new();
    if let Some(text) = &reply.reasoning {
        let mut deltas = deltas("thinking_delta", "thinking", text);
        deltas.push(json!({"type": "signature_delta", "signature": sign(&seen.body, text)}));
        content.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if !reply.text.is_empty() {
        let start = json!({"type": "text", "text": ""});
        content.push((start, deltas("text_delta", "text", &reply.text)));
    }
    for (name, arguments) in &reply.calls {
        let id = format!("toolu_{}", serial());
        let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        content.push((start, deltas("input_json_delta", "partial_json", arguments)));
    }
    for (index, (start, deltas)) in content.into_iter().enumerate() {
        events
            .named(json!({"type": "content_block_start", "index": index, "content_block": start}));
        for delta in deltas {
            events.named(json!({"type": "content_block_delta", "index": index, "delta": delta}));
            if start["type"] != "thinking" {
                events.mark_midway();
            }
        }
        events.named(json!({"type": "content_block_stop", "index": index}));
    }

    let stop = match reply {
        Reply { out_of_tokens: true, .. } => "max_tokens",
        Reply { calls, .. } if calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    events.named(json!({
        "type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": output},
    }));
    events.named(json!({"type": "message_stop"}));
    events
}
