//! The Chat Completions format, with DeepSeek's rule about reasoning.

use serde_json::{Value, json};

use super::answer::Reply;
use super::seen::{Prompt, Role, Seen};
use super::stream::{Events, pieces};
use super::{digest, images, list, require, serial, string, text_of};

const ID_BYTES: usize = 40;
/// In a call's id, this precedes the digest of the reasoning that led to the call.
const REASONED: &str = "_why";

pub(super) fn read(body: &Value) -> Result<Prompt, String> {
    let mut prompt = Prompt::default();
    let tools = list(body, "tools")?;
    for tool in tools {
        require(tool["type"] == "function", "a tool's type must be `function`")?;
        prompt.tool(&tool["function"], "parameters")?;
    }
    let needless = tools.is_empty() && body.get("parallel_tool_calls").is_some();
    require(!needless, "`parallel_tool_calls` needs `tools`")?;

    let mut after_calls = false;
    for (at, message) in list(body, "messages")?.iter().enumerate() {
        let text = || text_of(&message["content"], "text");
        match string(message, "role")? {
            "system" if at == 0 => prompt.system = text()?,
            "user" => images::read_user(
                &message["content"],
                ["text", "image_url"],
                |part| part["image_url"]["url"].as_str(),
                &mut prompt,
            )?,
            "assistant" if !after_calls => read_assistant(message, &mut prompt)?,
            "tool" => prompt.result(string(message, "tool_call_id")?, text()?, false),
            other => return Err(format!("a message with the role {other} cannot be here")),
        }
        after_calls = message.get("tool_calls").is_some();
    }
    Ok(prompt)
}

fn read_assistant(message: &Value, prompt: &mut Prompt) -> Result<(), String> {
    let calls = list(message, "tool_calls")?;
    let text = match &message["content"] {
        Value::Null => String::new(),
        content => text_of(content, "text")?,
    };
    require(!text.is_empty() || !calls.is_empty(), "an assistant message needs content or calls")?;
    let reasoning = message["reasoning_content"].as_str().unwrap_or_default();
    prompt.reasoning(reasoning);
    prompt.text(Role::Assistant, &text);
    for call in calls {
        let id = string(call, "id")?;
        require(id.len() <= ID_BYTES, "a call's id may be 40 characters long at most")?;
        require(call["type"] == "function", "a call's type must be `function`")?;
        let kept = id.split_once(REASONED).is_none_or(|(_, sent)| sent == digest(reasoning));
        require(kept, "the `reasoning_content` of a turn that called tools must be passed back")?;
        prompt.call_with_text(id, &call["function"])?;
    }
    Ok(())
}

pub(super) fn write(reply: &Reply, seen: &Seen) -> Events {
    let id = format!("chatcmpl-{}", serial());
    let chunk = |choices: Value, usage: Value| {
        json!({
            "id": id, "object": "chat.completion.chunk", "model": seen.model,
            "choices": choices, "usage": usage,
        })
    };
    let delta = |delta: Value| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null)
    };
    let mut events = Events::default();
    events.data(delta(json!({"role": "assistant", "content": ""})));
    for piece in pieces(reply.reasoning.as_deref().unwrap_or_default()) {
        events.data(delta(json!({"content": null, "reasoning_content": piece})));
    }
    for piece in pieces(&reply.text) {
        events.data(delta(json!({"content": piece})));
        events.mark_midway();
    }
    let why = reply.reasoning.as_ref().map(|text| format!("{REASONED}{}", digest(text)));
    for (index, (name, arguments)) in reply.calls.iter().enumerate() {
        let id = format!("call_{}{}", serial(), why.as_deref().unwrap_or_default());
        events.data(delta(json!({"tool_calls": [{
            "index": index, "id": id, "type": "function",
            "function": {"name": name, "arguments": ""},
        }]})));
        for piece in pieces(arguments) {
            let fragment = json!({"index": index, "function": {"arguments": piece}});
            events.data(delta(json!({"tool_calls": [fragment]})));
            events.mark_midway();
        }
    }

    let stop = match reply {
        Reply { out_of_tokens: true, .. } => "length",
        Reply { calls, .. } if calls.is_empty() => "stop",
        _ => "tool_calls",
    };
    events.data(chunk(json!([{"index": 0, "delta": {}, "finish_reason": stop}]), Value::Null));
    if seen.body["stream_options"]["include_usage"] == true {
        let (input, output) = reply.usage(seen);
        let usage = json!({
            "prompt_tokens": input, "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
        });
        events.data(chunk(json!([]), usage));
    }
    events.data("[DONE]");
    events
}
