//! The stand-in is only worth having if each of its rules can refuse.

use super::*;

fn read(format: Format, body: &Value) -> Result<Seen, String> {
    let headers = [("anthropic-version".parse().unwrap(), "1".parse().unwrap())];
    Seen::read(format, "", headers.into_iter().collect(), body.to_string().as_bytes())
}

/// Each case puts a value at a place in `valid`, and names a part of the refusal.
fn assert_refusals(format: Format, mut valid: Value, cases: Value) {
    (valid["model"], valid["stream"]) = ("m".into(), true.into());
    assert_eq!(read(format, &valid).unwrap().last_results()[0].text, "9");
    for case in cases.as_array().unwrap() {
        let mut body = valid.clone();
        *body.pointer_mut(case[0].as_str().unwrap()).unwrap() = case[1].clone();
        let refusal = read(format, &body).unwrap_err();
        assert!(refusal.contains(case[2].as_str().unwrap()), "{case}: {refusal}");
    }
}

#[test]
fn a_broken_messages_request_is_refused() {
    let text = json!({"type": "text", "text": "问", "cache_control": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": "9"});
    let mut valid = json!({
        "max_tokens": 9, "system": "规则",
        "tools": [{"name": "f", "input_schema": {"type": "object"}}],
        "messages": [{"role": "user", "content": "问"}],
    });
    let signature = messages::sign(&valid, "想");
    valid["messages"] = json!([
        {"role": "user", "content": [text]},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "想", "signature": signature},
            {"type": "tool_use", "id": "a", "name": "f", "input": {}},
        ]},
        {"role": "user", "content": [result]},
    ]);
    let cases = json!([
        ["/system", "别的", "bound to a different conversation"],
        ["/tools/0/name", "g", "bound to a different conversation"],
        ["/messages/0/content", "别的", "bound to a different conversation"],
        ["/messages/1/content/0/thinking", "别的", "invalid `signature`"],
        ["/messages/1/content/1/id", "a.b", "id must match"],
        ["/messages/0/content", " ", "white space"],
        ["/messages/0/content", [], "must have content"],
        ["/messages/2/content", [text, result], "has no result"],
        ["/messages/2/content", [result, result], "has no call"],
        ["/messages/2/content", [result, text, text, text, text], "at most 4"],
        ["/tools", [], "not empty"],
    ]);
    assert_refusals(Format::Messages, valid, cases);
}

#[test]
fn a_broken_chat_request_is_refused() {
    let id = format!("a_why{}", digest("想"));
    let call = json!({"id": id, "type": "function", "function": {"name": "f", "arguments": "{}"}});
    let valid = json!({"messages": [
        {"role": "user", "content": "问"},
        {"role": "assistant", "reasoning_content": "想", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": "9"},
    ]});
    let cases = json!([
        ["/messages/1/reasoning_content", null, "must be passed back"],
        ["/messages/1/tool_calls", [], "not empty"],
        ["/messages/1/tool_calls", [call, call], "unique"],
        ["/messages/1/tool_calls/0/function/arguments", "{", "JSON object"],
        ["/messages/2/role", "user", "has no result"],
        ["/messages/2/tool_call_id", "b", "has no call"],
    ]);
    assert_refusals(Format::Chat, valid, cases);
}

#[test]
fn a_broken_responses_request_is_refused() {
    let user = json!({"role": "user", "content": "问"});
    let sealed = responses::encrypt("rs_1");
    let valid = json!({"input": [
        user,
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": sealed},
        {"type": "function_call", "id": "fc_after_rs_1", "call_id": "a", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "9"},
    ]});
    let cases = json!([
        ["/input/1", user, "required 'reasoning' item"],
        ["/input/2", user, "required following item"],
        ["/input/1/encrypted_content", "altered", "could not be verified"],
        ["/input/2/arguments", "{", "JSON object"],
        ["/input/3", user, "has no result"],
        ["/input/3/call_id", "b", "has no call"],
    ]);
    assert_refusals(Format::Responses, valid, cases);
}
