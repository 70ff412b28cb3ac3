//! What settings and history do to a request.

use serde_json::json;

use super::*;
use crate::{Part, Reasoning, ToolCall, ToolDefinition};

fn user(text: &str) -> Message {
    Message::User { text: text.into() }
}

fn reasoning(origin: &str, signed: Option<Value>) -> Part {
    Part::Reasoning(Reasoning { text: "想".into(), origin: origin.into(), signed })
}

fn call() -> Part {
    Part::Call(ToolCall { id: "a".into(), name: "f".into(), arguments: Map::new() })
}

fn tools() -> [ToolDefinition; 1] {
    [ToolDefinition::from_mcp(&json!({"name": "f"})).unwrap()]
}

/// The members that depend on the provider and the settings.
fn options(settings: ModelSettings) -> Value {
    let request = Request { tools: &tools(), cache_key: Some("k"), ..bare(&[]) };
    let mut body = written(&Endpoint::new(settings), request);
    let fixed = ["model", "stream", "stream_options", "messages", "input", "tools", "include"];
    body.as_object_mut().unwrap().retain(|name, _| !fixed.contains(&name.as_str()));
    body
}

#[test]
fn each_provider_gets_its_own_switches_and_no_others() {
    use Provider::*;
    let budget = json!({"type": "enabled", "budget_tokens": 2048});
    let cases = [
        (Anthropic, Api::Messages, "claude-x", None, json!({"max_tokens": 4096})),
        (
            Anthropic,
            Api::Messages,
            "claude-x",
            Some(true),
            json!({"max_tokens": 4096, "thinking": {"type": "adaptive"}}),
        ),
        (
            Anthropic,
            Api::Messages,
            "claude-haiku-4-5",
            Some(true),
            json!({"max_tokens": 4096, "thinking": budget}),
        ),
        (
            DeepSeek,
            Api::Chat,
            "m",
            Some(false),
            json!({"max_tokens": 4096, "thinking": {"type": "disabled"}}),
        ),
        (
            Qwen,
            Api::Chat,
            "m",
            Some(true),
            json!({"max_tokens": 4096, "enable_thinking": true, "parallel_tool_calls": true}),
        ),
        (
            Ollama,
            Api::Chat,
            "m",
            Some(false),
            json!({"max_tokens": 4096, "reasoning_effort": "none"}),
        ),
        (OpenAi, Api::Chat, "glm", None, json!({"max_tokens": 4096})),
        (
            OpenAi,
            Api::Chat,
            "gpt-6-luna",
            None,
            json!({"max_completion_tokens": 4096, "reasoning_effort": "none", "prompt_cache_key": "k"}),
        ),
        (
            OpenAi,
            Api::Responses,
            "gpt-6.1-terra",
            Some(true),
            json!({
                "max_output_tokens": 4096, "store": false,
                "reasoning": {"effort": "medium"}, "prompt_cache_key": "k",
            }),
        ),
    ];
    for (provider, api, model, thinking, expected) in cases {
        let settings = ModelSettings { model: model.into(), thinking, ..settings(provider, api) };
        assert_eq!(options(settings), expected, "{provider:?} {model}");
    }
}

#[test]
fn the_extra_body_adds_replaces_and_removes_members() {
    for api in APIS {
        let mut settings =
            ModelSettings { temperature: Some(0.5), ..settings(Provider::Ollama, api) };
        assert_eq!(options(settings.clone())["temperature"], 0.5);
        let extra = json!({"seed": 7, "model": "other", "temperature": null});
        settings.extra_body = serde_json::from_value(extra).unwrap();
        let body = request_body(&Endpoint::new(settings), bare(&[])).unwrap();
        let body = String::from_utf8(body).unwrap();
        let count = |text| body.matches(text).count();
        let texts = [r#""seed":7"#, r#""model":"other""#, r#""model""#, "temperature"];
        assert_eq!(texts.map(count), [1, 1, 1, 0], "{body}");
    }
}

#[test]
fn the_static_prefix_and_the_last_block_are_cached_unless_the_request_is_a_one_off() {
    let to = Endpoint::new(settings(Provider::Anthropic, Api::Messages));
    let history = [user("一"), user("二")];
    let request = Request { system: "规则", tools: &tools(), ..bare(&history) };
    let cached = Request { cache_key: Some("k"), ..request };
    for (request, marked) in [
        (request, vec![]),
        (cached, vec!["/system/0", "/messages/0/content/1"]),
        (Request { system: "", ..cached }, vec!["/tools/0", "/messages/0/content/1"]),
    ] {
        let body = written(&to, request);
        assert_eq!(body.to_string().matches("cache_control").count(), marked.len());
        for at in marked {
            assert_eq!(body.pointer(at).unwrap()["cache_control"], json!({"type": "ephemeral"}));
        }
    }
}

#[test]
fn plain_reasoning_goes_only_to_those_who_want_it() {
    let foreign = || reasoning("elsewhere", None);
    for (provider, parts, expected) in [
        (Provider::DeepSeek, vec![foreign(), Part::text("答")], json!("想")),
        (Provider::DeepSeek, vec![reasoning("elsewhere", Some(json!({}))), call()], json!("")),
        (Provider::DeepSeek, vec![Part::text("答")], Value::Null),
        (Provider::Qwen, vec![foreign(), call()], json!("想")),
        (Provider::Qwen, vec![call()], Value::Null),
        (Provider::OpenAi, vec![foreign(), call()], Value::Null),
    ] {
        let to = Endpoint::new(settings(provider, Api::Chat));
        let body = written(&to, bare(&[Message::Assistant { parts }]));
        assert_eq!(body["messages"][0]["reasoning_content"], expected, "{body}");
    }
}

#[test]
fn redacted_and_empty_thinking_goes_back_unchanged_and_in_order() {
    let blocks = json!([
        {"type": "thinking", "thinking": "", "signature": "signed"},
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "text", "text": "答"},
    ]);
    let reply =
        json!({"type": "message", "stop_reason": "end_turn", "content": blocks}).to_string();
    let to = Endpoint::new(settings(Provider::Anthropic, Api::Messages));
    let parts =
        decode(Api::Messages, [reply.as_bytes()]).unwrap().draft.into_reply(&to.origin).parts;
    assert_eq!(
        written(&to, bare(&[Message::Assistant { parts }]))["messages"][0]["content"],
        blocks
    );
}
