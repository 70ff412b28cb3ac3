//! OpenAI's Responses format, for a caller that has nothing stored with the provider.

use serde_json::{Value, json};

use super::answer::Reply;
use super::seen::{Prompt, Role, Seen};
use super::stream::{Events, pieces};
use super::{digest, images, list, require, serial, string, text_of};

const ID_BYTES: usize = 64;
/// In an item's id, this precedes the id of the reasoning item that it followed.
const AFTER: &str = "_after_";

pub(super) fn read(body: &Value) -> Result<Prompt, String> {
    let mut prompt = Prompt::default();
    prompt.system = body["instructions"].as_str().unwrap_or_default().into();
    for tool in list(body, "tools")? {
        require(tool["type"] == "function", "a tool's type must be `function`")?;
        prompt.tool(tool, "parameters")?;
    }
    let items = list(body, "input")?;
    for (at, item) in items.iter().enumerate() {
        if let Some((_, reasoning)) = item["id"].as_str().and_then(|id| id.split_once(AFTER)) {
            let paired = at > 0 && items[at - 1]["id"] == reasoning;
            require(paired, "an item was provided without its required 'reasoning' item")?;
        }
        match (item["type"].as_str().unwrap_or("message"), item["role"].as_str()) {
            ("message", Some("user")) => {
                images::read_user(
                    &item["content"],
                    ["input_text", "input_image"],
                    |part| part["image_url"].as_str().filter(|_| part["detail"].is_string()),
                    &mut prompt,
                )?;
            }
            ("message", Some("assistant")) => {
                require(id_fits(item, "msg_"), "a message's id must begin with `msg`")?;
                prompt.text(Role::Assistant, &text_of(&item["content"], "output_text")?);
            }
            ("reasoning", _) => prompt.reasoning(&read_reasoning(item, items.get(at + 1))?),
            ("function_call", _) => {
                require(id_fits(item, "fc_"), "a call's item id must begin with `fc`")?;
                let id = string(item, "call_id")?;
                require(id.len() <= ID_BYTES, "`call_id` may be 64 characters long at most")?;
                prompt.call_with_text(id, item)?;
            }
            ("function_call_output", _) => {
                let text = text_of(&item["output"], "input_text")?;
                prompt.result(string(item, "call_id")?, text, false);
            }
            (kind, role) => return Err(format!("unexpected {kind} item with the role {role:?}")),
        }
    }
    Ok(prompt)
}

fn id_fits(item: &Value, prefix: &str) -> bool {
    item["id"].as_str().is_none_or(|id| id.starts_with(prefix))
}

fn read_reasoning(item: &Value, next: Option<&Value>) -> Result<String, String> {
    let followed =
        next.is_some_and(|next| next["type"] == "function_call" || next["role"] == "assistant");
    require(followed, "a reasoning item was provided without its required following item")?;
    let intact = string(item, "encrypted_content")? == encrypt(string(item, "id")?);
    require(intact, "the encrypted content could not be verified")?;
    text_of(&item["summary"], "summary_text")
}

pub(super) fn encrypt(id: &str) -> String {
    format!("sealed-{}", digest(id))
}

pub(super) fn write(reply: &Reply, seen: &Seen) -> Events {
    let id = format!("resp_{}", serial());
    let mut out = Output::default();
    out.events.named(json!({"type": "response.created", "response": {
        "id": id, "object": "response", "status": "in_progress", "error": null, "output": [],
    }}));

    let mut after = String::new();
    if let Some(text) = &reply.reasoning {
        let id = format!("rs_{}", serial());
        let start = json!({"type": "reasoning", "id": id, "summary": []});
        let mut whole = json!({"summary": [{"type": "summary_text", "text": text}]});
        let mut included = seen.body["include"].as_array().into_iter().flatten();
        if included.any(|what| what == "reasoning.encrypted_content") {
            whole["encrypted_content"] = encrypt(&id).into();
        }
        out.item(start, "response.reasoning_summary_text.delta", text, whole);
        after = format!("{AFTER}{id}");
    }
    let mut item_id = |kind: &str| format!("{kind}_{}{}", serial(), std::mem::take(&mut after));
    if !reply.text.is_empty() {
        let phase = if reply.calls.is_empty() { "final_answer" } else { "commentary" };
        let start = json!({
            "type": "message", "id": item_id("msg"), "role": "assistant", "phase": phase,
            "content": [],
        });
        let whole = json!({"content": [{"type": "output_text", "text": reply.text}]});
        out.item(start, "response.output_text.delta", &reply.text, whole);
    }
    for (name, arguments) in &reply.calls {
        let start = json!({
            "type": "function_call", "id": item_id("fc"), "call_id": format!("call_{}", serial()),
            "name": name, "arguments": "",
        });
        let whole = json!({"arguments": arguments});
        out.item(start, "response.function_call_arguments.delta", arguments, whole);
    }

    let (input, output) = reply.usage(seen);
    let status = if reply.out_of_tokens { "incomplete" } else { "completed" };
    out.events.named(json!({"type": format!("response.{status}"), "response": {
        "id": id, "object": "response", "status": status, "error": null, "output": out.items,
        "incomplete_details": reply.out_of_tokens.then(|| json!({"reason": "max_output_tokens"})),
        "usage": {
            "input_tokens": input, "output_tokens": output,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens},
        },
    }}));
    out.events
}

#[derive(Default)]
struct Output {
    events: Events,
    items: Vec<Value>,
}

impl Output {
    /// Announces `item`, streams `text` in `delta` events, and ends with `whole` laid over `item`.
    fn item(&mut self, mut item: Value, delta: &str, text: &str, whole: Value) {
        let index = self.items.len();
        let event =
            |kind: &str, item: &Value| json!({"type": kind, "output_index": index, "item": item});
        self.events.named(event("response.output_item.added", &item));
        for piece in pieces(text) {
            self.events.named(
                json!({"type": delta, "output_index": index, "item_id": item["id"], "delta": piece}),
            );
            if item["type"] != "reasoning" {
                self.events.mark_midway();
            }
        }
        item.as_object_mut().unwrap().extend(whole.as_object().unwrap().clone());
        self.events.named(event("response.output_item.done", &item));
        self.items.push(item);
    }
}
