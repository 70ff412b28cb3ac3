//! Synthetic streams, for what no recording shows.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::{Part, Reply, Stop};

fn sse(events: &[Value]) -> Vec<u8> {
    events.iter().flat_map(|event| format!("data: {event}\r\n\r\n").into_bytes()).collect()
}

fn draft(api: Api, events: &[Value]) -> Draft {
    decode(api, [&*sse(events)]).unwrap().draft
}

fn chat_calls(fragments: &Value, finish: &str) -> Reply {
    let fragments = fragments.as_array().unwrap().iter();
    let mut events: Vec<_> = fragments
        .map(|it| {
            let function = json!({"name": it[2], "arguments": it[3]});
            let call = json!({"index": it[0], "id": it[1], "function": function});
            json!({"choices": [{"delta": {"tool_calls": [call]}}]})
        })
        .collect();
    events.push(json!({"choices": [{"finish_reason": finish}]}));
    draft(Api::Chat, &events).into_reply("")
}

fn calls(reply: &Reply) -> Value {
    reply.calls().map(|call| json!([call.name, call.arguments])).collect()
}

#[test]
fn arguments_too_deep_to_store_make_a_broken_call() {
    for (levels, runs) in [(64, 1), (65, 0), (126, 0)] {
        let arguments = format!(r#"{{"a":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1));
        let reply = chat_calls(&json!([[0, "a", "f", arguments]]), "tool_calls");
        assert_eq!((reply.calls().count(), reply.broken_calls.len()), (runs, 1 - runs));
    }
}

/// Reasoning, the text 现价 12.5, and the call `f {"n":1}`.
fn sample(api: Api) -> Vec<Value> {
    let start = |index: u8, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let more =
        |index: u8, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let item =
        |stage: &str, item| json!({"type": format!("response.output_item.{stage}"), "item": item});
    match api {
        Api::Messages => vec![
            start(0, json!({"type": "redacted_thinking", "data": "opaque"})),
            start(1, json!({"type": "text", "text": "现价"})),
            more(1, json!({"type": "text_delta", "text": " 12.5"})),
            start(2, json!({"type": "server_tool_use", "id": "s", "name": "theirs"})),
            more(2, json!({"type": "input_json_delta", "partial_json": "{"})),
            start(3, json!({"type": "tool_use", "id": "a", "name": "f", "input": {}})),
            more(3, json!({"type": "input_json_delta", "partial_json": "{\"n\":1}"})),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        ],
        Api::Chat => vec![
            json!({"choices": [{"delta": {"reasoning": "想", "content": "现价"}, "finish_reason": ""}]}),
            json!({"choices": [{"delta": {"content": " 12.5", "tool_calls": null}}], "error": null}),
            json!({"choices": [{"delta": {"tool_calls": [{"function": {"name": "f", "arguments": {"n": 1}}}]}}]}),
            json!({"choices": [{"delta": null, "finish_reason": "new"}], "usage": {"prompt_tokens": -1}}),
        ],
        Api::Responses => vec![
            json!({"type": "response.reasoning_text.delta", "delta": "想"}),
            item("added", json!({"type": "message", "id": "m"})),
            json!({"type": "response.output_text.delta", "delta": "现价"}),
            item("added", json!({"type": "function_call", "call_id": "a", "name": "f"})),
            json!({"type": "response.function_call_arguments.delta", "delta": "{"}),
            item("done", json!({"type": "web_search_call", "content": 5})),
            item("done", json!({"type": "message", "id": "m", "content": [{"text": "现价 12.5"}]})),
            item(
                "done",
                json!({"type": "function_call", "call_id": "a", "name": "f", "arguments": "{\"n\":1}"}),
            ),
            json!({"type": "response.completed", "response": {}}),
        ],
    }
}

#[test]
fn unknown_events_and_missing_members_do_no_harm() {
    for api in APIS {
        let mut events = sample(api);
        events.insert(
            2,
            json!({"type": "novel", "delta": [1], "index": "x", "item": 3, "message": 4}),
        );
        let decoded = decode(api, [b"data: ping\n\n", &*sse(&events)]).unwrap();
        assert!(decoded.draft.is_complete() && decoded.draft.error.is_none());
        let reply = decoded.draft.into_reply("");
        assert!(matches!(reply.parts[..], [Part::Reasoning(_), Part::Text { .. }, Part::Call(_)]));
        assert_eq!([reply.text(), decoded.shown_text], ["现价 12.5"; 2]);
        assert_eq!((calls(&reply), reply.stop), (json!([["f", {"n": 1}]]), Stop::Finished));
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_is_not_complete() {
    for api in APIS {
        let bytes = sse(&sample(api));
        for length in 0..bytes.trim_ascii_end().len() {
            assert!(!decode(api, [&bytes[..length]]).unwrap().draft.is_complete(), "{length}");
        }
    }
}

#[test]
fn a_garbled_event_fails_the_reply_instead_of_leaving_a_gap() {
    for api in APIS {
        let decoded = decode(api, [b"data: {\"delta\": \"16\n\n", &*sse(&sample(api))]);
        assert!(matches!(decoded, Err(StreamError::Unreadable(_))));
    }
}

#[test]
fn an_error_is_found_wherever_a_stream_puts_it() {
    let error = json!({"code": "busy"});
    for (api, event) in [
        (Api::Messages, json!({"type": "error", "error": error})),
        (Api::Messages, json!({"error": error})),
        (Api::Chat, json!({"choices": [], "error": error})),
        (Api::Chat, json!({"choices": [{"error": error}]})),
        (Api::Chat, json!({"choices": [{"finish_reason": "insufficient_system_resource"}]})),
        (Api::Chat, json!({"error": "a plain string"})),
        (Api::Responses, json!({"type": "error", "code": "busy"})),
        (Api::Responses, json!({"type": "response.failed", "response": {}})),
    ] {
        let mut events = sample(api);
        events.insert(events.len() - usize::from(api == Api::Responses), event.clone());
        assert!(draft(api, &events).error.is_some(), "{event}");
    }
}

#[test]
fn fragments_are_merged_whatever_a_server_does_with_indexes_and_ids() {
    let (one, two, open) = (r#"{"n":1}"#, r#"{"n":2}"#, r#"{"n":"#);
    // Each fragment is an index, an id, a name and arguments.
    for fragments in [
        json!([[5, "a", "f", open], [9, "b", "f", open], [5, null, null, "1}"], [9, "", "", "2}"]]),
        json!([[null, "a", "f", open], [null, null, null, "1}"], [null, "b", "f", two]]),
        json!([[0, "a", "f", one], [0, "b", "f", open], [0, null, null, "2}"]]),
        json!([[0, null, "f", one], [0, null, "f", two]]),
        json!([[0, "a", "f", one], [1, "a", "f", two]]),
        json!([[0, "a", "f", open], [0, "a", "f", "1}"], [0, "a", "f", ""], [1, "b", "f", two]]),
        json!([[0, "a", "f", one], [0, "a", "f", one], [1, "b", "f", two]]),
        json!([
            [0, "a", null, null],
            [0, null, "f", one],
            [1, "b", "f", open],
            [2, null, null, "2}"]
        ]),
    ] {
        let reply = chat_calls(&fragments, "stop");
        assert_eq!(calls(&reply), json!([["f", {"n": 1}], ["f", {"n": 2}]]), "{fragments}");
        let ids: Vec<_> = reply.calls().map(|call| &call.id).collect();
        assert!(ids[0] != ids[1] && ids.iter().all(|id| !id.is_empty()), "{fragments}");
        assert_eq!(reply.broken_calls, []);
    }
}

#[test]
fn a_call_that_may_be_cut_off_or_is_no_object_is_never_offered() {
    for (arguments, finish) in [
        ("", "length"),
        (r#"{"n":1}"#, "length"),
        ("", "content_filter"),
        (r#"{"n":1"#, "tool_calls"),
        ("[1]", "tool_calls"),
    ] {
        let reply = chat_calls(&json!([[0, "a", "whole", ""], [1, "b", "cut", arguments]]), finish);
        assert_eq!(calls(&reply), json!([["whole", {}]]));
        assert_eq!(json!(reply.broken_calls), json!([{"name": "cut"}]));
    }
}

#[test]
fn a_reply_that_is_not_streamed_is_read_too() {
    let text = json!({"type": "text", "text": "好"});
    for (api, body) in [
        (Api::Messages, json!({"type": "message", "stop_reason": "refusal", "content": [text]})),
        (
            Api::Chat,
            json!({"choices": [{"finish_reason": "content_filter", "message": {"content": "好"}}]}),
        ),
        (
            Api::Responses,
            json!({
                "status": "incomplete", "incomplete_details": {"reason": "content_filter"},
                "output": [{"type": "message", "content": [text]}],
            }),
        ),
    ] {
        let decoded = decode(api, [format!("{body:#}").as_bytes()]).unwrap();
        let reply = decoded.draft.into_reply("");
        assert_eq!((&*decoded.shown_text, &*reply.text(), reply.stop), ("好", "好", Stop::Refused));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_chunking_gives_the_same_result(
        api in select(&APIS[..]),
        sizes in prop::collection::vec(1..60_usize, 1..20),
    ) {
        let bytes = sse(&sample(api));
        let mut rest = &bytes[..];
        let chunks = sizes.iter().cycle().map_while(|size| {
            rest.split_off(..rest.len().min(*size)).filter(|chunk| !chunk.is_empty())
        });
        prop_assert_eq!(decode(api, chunks).unwrap(), decode(api, [&*bytes]).unwrap());
    }

    #[test]
    fn shuffled_and_damaged_events_give_an_error_or_usable_calls(
        api in select(&APIS[..]),
        order in prop::collection::vec(any::<Index>(), 1..20),
        damage in prop::collection::vec(any::<(Index, u8)>(), 0..4),
        garbage in any::<Vec<u8>>(),
    ) {
        let events = sample(api);
        let mut bytes = sse(&order.iter().map(|at| at.get(&events).clone()).collect::<Vec<_>>());
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(decoded) = decode(api, [&*bytes, &*garbage]) {
            let reply = decoded.draft.into_reply("");
            let mut ids = std::collections::HashSet::from([""]);
            prop_assert!(reply.calls().all(|call| !call.name.is_empty() && ids.insert(&call.id)));
        }
    }
}
