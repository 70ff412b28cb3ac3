//! Real providers' traffic.

use std::path::Path;

use serde_json::json;
use xclaw_testkit::recordings;

use super::*;
use crate::classify::Complaint;
use crate::draft::{Block, Echo, parse_arguments};
use crate::{ErrorKind, Part, Reply, Stop, ToolDefinition, ToolResult};

fn api_of(name: &str) -> Api {
    if name.starts_with("anthropic") || name.contains("messages") {
        Api::Messages
    } else if name.contains("responses") {
        Api::Responses
    } else {
        Api::Chat
    }
}

fn json_file(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn names(folder: &Path) -> impl Iterator<Item = String> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap())
}

fn stream(folder: &Path, name: &str) -> Vec<u8> {
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    if !name.ends_with(".jsonl") {
        return text.into_bytes();
    }
    // These were saved without their framing.
    let end = (api_of(name) == Api::Chat).then_some("[DONE]");
    text.lines().chain(end).flat_map(|line| format!("data: {line}\n\n").into_bytes()).collect()
}

fn reply(folder: &Path, name: &str, origin: &str) -> Reply {
    decode(api_of(name), [&*stream(folder, name)]).unwrap().draft.into_reply(origin)
}

/// In the shape of `expected.json`.
fn summary(draft: &Draft) -> Value {
    let (mut answer, mut reasoning, mut calls) = (String::new(), String::new(), Vec::new());
    let mut summary = json!({"stop": draft.stop, "error": draft.error, "usage": {}});
    for block in &draft.blocks {
        match block {
            Block::Text { text, .. } => answer.push_str(text),
            Block::Reasoning { text, echo } => {
                reasoning.push_str(text);
                match echo {
                    Echo::Signed(signed) if signed["signature"].is_string() => {
                        summary["signature"] = signed["signature"].clone();
                    }
                    Echo::Signed(signed) => {
                        summary["encrypted_content"] = signed["item"]["encrypted_content"].clone();
                    }
                    Echo::Plain | Echo::Never => {}
                }
            }
            Block::Call { id, name, arguments } => calls.push(json!({
                "id": id, "name": name,
                "arguments_raw": arguments, "arguments": parse_arguments(arguments),
            })),
        }
    }
    if draft.usage.tokens() > 0 {
        summary["usage"] =
            json!({"input": draft.usage.input_tokens, "output": draft.usage.output_tokens});
    }
    summary["text"] = answer.into();
    summary["reasoning"] = reasoning.into();
    summary["tool_calls"] = calls.into();
    summary
}

#[test]
fn every_stream_gives_its_expected_result_whole_and_byte_by_byte() {
    let Some(folder) = recordings::folder("llm") else { return };
    let expected = json_file(&folder.join("expected.json"));
    let is_stream =
        |name: &String| [".sse", ".jsonl", ".ndjson"].iter().any(|end| name.ends_with(end));
    let streams: Vec<_> = names(&folder).filter(is_stream).collect();
    assert_eq!(streams.len(), expected.as_object().unwrap().len());
    for name in streams {
        let bytes = stream(&folder, &name);
        for size in [bytes.len(), 1] {
            let decoded = decode(api_of(&name), bytes.chunks(size)).unwrap();
            assert_eq!(summary(&decoded.draft), expected[&name], "{name}");
            assert_eq!(decoded.shown_text, expected[&name]["text"], "{name}");
            assert_eq!(decoded.shown_reasoning, expected[&name]["reasoning"], "{name}");
            assert!(decoded.draft.ended, "{name}");
        }
    }
}

#[test]
fn recorded_traps_end_in_a_safe_reply() {
    let Some(folder) = recordings::folder("llm") else { return };
    let cut = reply(&folder, "deepseek-truncated-second-call.sse", "");
    assert_eq!((cut.stop, cut.calls().count(), cut.broken_calls.len()), (Stop::Length, 1, 1));

    let leaked = reply(&folder, "ollama-native-parallel-tools.ndjson", "");
    assert!(matches!(leaked.parts[..], [Part::Reasoning(_), Part::Call(_), Part::Call(_)]));

    assert_eq!(reply(&folder, "deepseek-reasoning-tool.sse", "").usage.cached_tokens, 256);
    assert_eq!(reply(&folder, "llamacpp-messages-tool-zh.sse", "").usage.cached_tokens, 488);

    let quota = stream(&folder, "openai-responses-quota-error.jsonl");
    let error = decode(Api::Responses, [&*quota]).unwrap().draft.error.unwrap();
    assert_eq!(Complaint::from_event(error).kind(None), ErrorKind::NoBalance);
}

/// Removes what is optional, and writes a result's single text block as a string.
fn essentials(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(essentials),
        Value::Object(members) => {
            members.retain(|name, value| {
                !matches!((name.as_str(), value), ("status" | "index", _) | (_, Value::Bool(false)))
            });
            if members.contains_key("tool_use_id") && members["content"].is_array() {
                members["content"] = members["content"][0]["text"].clone();
            }
            members.values_mut().for_each(essentials);
        }
        _ => {}
    }
}

#[test]
fn a_follow_up_request_is_the_one_that_the_provider_accepted() {
    let Some(folder) = recordings::folder("llm") else { return };
    let mut compared = 0;
    for name in names(&folder) {
        let Some(stem) = name.strip_suffix(".next-request.json") else { continue };
        let mut accepted = json_file(&folder.join(&name));
        essentials(&mut accepted);
        let find = |pointers: &[&str]| {
            let found = pointers.iter().find_map(|at| accepted.pointer(at)?.as_str());
            found.unwrap().to_owned()
        };
        let system = find(&["/system/0/text", "/instructions", "/messages/0/content"]);
        let question =
            find(&["/messages/0/content/0/text", "/input/0/content/0/text", "/messages/1/content"]);
        let text =
            find(&["/messages/2/content/0/content", "/input/3/output", "/messages/3/content"]);
        let tool = &accepted["tools"][0];
        let tool =
            serde_json::from_value(tool.clone()).or_else(|_| ToolDefinition::from_openai(tool));

        let provider = Provider::ALL.into_iter().find(|it| name.starts_with(it.name())).unwrap();
        let to = Endpoint::new(settings(provider, api_of(&name)));
        let reply = reply(&folder, &format!("{stem}.sse"), &to.origin);
        let call_id = reply.calls().next().unwrap().id.clone();
        let history = [
            Message::User { text: question },
            Message::Assistant { parts: reply.parts },
            Message::Results { results: vec![ToolResult { call_id, text, is_error: false }] },
        ];
        let stored: Vec<Message> = serde_json::from_value(json!(history)).unwrap();
        let request = Request { system: &system, tools: &[tool.unwrap()], ..bare(&stored) };
        let mut ours = written(&to, request);
        essentials(&mut ours);
        for member in
            ["system", "instructions", "tools", "messages", "input", "include", "stream_options"]
        {
            assert_eq!(ours[member], accepted[member], "{member} of {name}");
        }
        compared += 1;
    }
    assert_eq!(compared, 3);
}
