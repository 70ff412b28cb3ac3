use xclaw_core::repo::usage::Usage;
use xclaw_llm::{ErrorKind, Part, Stop, ToolCall, ToolResult};
use xclaw_testkit::Gate;
use xclaw_testkit::model::{Answer, Seen};

use super::*;

/// Asks, and adds the reply and a result for each of its calls to the history.
async fn step(client: &Client, history: &mut Vec<Message>) -> Reply {
    let reply = client.complete(request(history), None).await.unwrap();
    let result = |call: &ToolCall| ToolResult {
        call_id: call.id.clone(),
        text: format!("{} 的价格", call.arguments["symbol"]),
        is_error: false,
    };
    let results: Vec<_> = reply.calls().map(result).collect();
    history.push(Message::Assistant { parts: reply.parts.clone() });
    history.extend((!results.is_empty()).then_some(Message::Results { results }));
    reply
}

fn thinks_and_calls(_: &Seen) -> Answer {
    Answer::text("我查一下")
        .with_reasoning("要两个行情")
        .and_call("quote", json!({"symbol": 1}))
        .and_call("quote", json!({"symbol": 2}))
}

#[tokio::test]
async fn reasoning_calls_and_results_make_the_round_trip() {
    for api in APIS {
        let server = ModelServer::start(|seen| match seen.last_results() {
            [] => thinks_and_calls(seen),
            _ => Answer::text("查到了").with_reasoning("够了").with_usage(90, 7).with_cached(64),
        })
        .await;
        let client = client(settings(&server, api), None);
        let mut history = vec![user("查价")];
        assert_eq!(step(&client, &mut history).await.calls().count(), 2);
        let answer = step(&client, &mut history).await;
        assert_eq!((&*answer.text(), answer.stop), ("查到了", Stop::Finished));
        let usage = Usage { input_tokens: 90, cached_tokens: 64, output_tokens: 7, calls: 1 };
        assert_eq!(answer.usage, usage);
        history.push(user("再查"));
        step(&client, &mut history).await;

        let seen = &server.requests()[1];
        assert_eq!(
            (&*seen.system, &*seen.tools[0], seen.last_user_text()),
            ("你是助手", "quote", "查价")
        );
        assert_eq!(
            (&*seen.messages[1].reasoning, &*seen.messages[1].text),
            ("要两个行情", "我查一下")
        );
        let results: Vec<_> = seen.last_results().iter().map(|result| &result.text).collect();
        assert_eq!(results, ["1 的价格", "2 的价格"]);
        assert!(api != Api::Responses || seen.body["input"][2]["phase"] == "commentary");
    }
}

#[tokio::test]
async fn a_history_can_move_between_all_formats_and_back() {
    let server = ModelServer::start(thinks_and_calls).await;
    let mut history = vec![user("查价")];
    for api in APIS.into_iter().chain(APIS) {
        step(&client(settings(&server, api), None), &mut history).await;
        history.push(user("还有呢"));
    }
    let last = server.requests().pop().unwrap();
    assert_eq!(last.messages.iter().filter(|message| !message.reasoning.is_empty()).count(), 1);
    assert_eq!(last.messages.iter().flat_map(|message| &message.results).count(), 10);
}

#[tokio::test]
async fn an_edited_history_is_valid_once_its_signed_reasoning_is_removed() {
    for api in APIS {
        let server = ModelServer::start(thinks_and_calls).await;
        let client = client(settings(&server, api), None);
        let mut history = vec![user("查价")];
        step(&client, &mut history).await;
        history[0] = user("摘要");
        if api == Api::Messages {
            let error = client.complete(request(&history), None).await.unwrap_err();
            assert_eq!(error.kind, ErrorKind::StaleReasoning);
        }
        if let Message::Assistant { parts } = &mut history[1] {
            parts.retain(|part| !matches!(part, Part::Reasoning(it) if it.signed.is_some()));
        }
        assert_eq!(step(&client, &mut history).await.calls().count(), 2);
    }
}

#[tokio::test]
async fn foreign_ids_and_blank_messages_are_made_acceptable() {
    let mut history = vec![user("一"), user(" "), Message::Assistant { parts: vec![] }, user("二")];
    for id in ["quote:0", "quote:0", "call_x3", "same", "same", "", &"x".repeat(80)] {
        let call = ToolCall { id: id.into(), name: "quote".into(), arguments: Map::new() };
        history.push(Message::Assistant { parts: vec![Part::text("\n"), Part::Call(call)] });
        let result = ToolResult { call_id: id.into(), text: String::new(), is_error: true };
        history.push(Message::Results { results: vec![result] });
    }
    for api in APIS {
        let server = ModelServer::start(|_| Answer::text("好")).await;
        let client = client(settings(&server, api), None);
        for length in [history.len() - 6, history.len()] {
            client.complete(request(&history[..length]), None).await.unwrap();
        }
        let requests = server.requests();
        assert_eq!((&*requests[1].messages[0].text, requests[1].messages.len()), ("一\n\n二", 15));
        assert!(requests[1].messages.starts_with(&requests[0].messages));
    }
}

#[tokio::test]
async fn a_cut_off_call_or_an_empty_reply_leaves_the_conversation_usable() {
    for api in APIS {
        let server = ModelServer::scripted(vec![
            Answer::call("quote", json!({"symbol": 1})).and_cut_off_call("report"),
            Answer::cut_off_call("report").with_reasoning("写报告"),
            Answer::empty(),
            Answer::text("好"),
        ])
        .await;
        let client = client(settings(&server, api), None);
        let mut history = Vec::new();
        let mut outcomes = Vec::new();
        for _ in 0..4 {
            history.push(user("继续"));
            let reply = step(&client, &mut history).await;
            outcomes.push((reply.stop, reply.calls().count(), reply.broken_calls.len()));
        }
        let whole = (Stop::Finished, 0, 0);
        assert_eq!(outcomes, [(Stop::Length, 1, 1), (Stop::Length, 0, 1), whole, whole]);
    }
}

#[tokio::test]
async fn text_is_shown_before_the_rest_is_written() {
    for api in APIS {
        let gate = Gate::new();
        let answer = Answer::text("今天收盘上涨").held_midway(gate.clone());
        let server = ModelServer::scripted(vec![answer]).await;
        let client = client(settings(&server, api), None);
        let reply = client.complete(request(&[user("你好")]), Some(&|_| gate.open())).await;
        assert_eq!(reply.unwrap().text(), "今天收盘上涨");
    }
}

#[tokio::test]
async fn leaked_reasoning_is_neither_shown_nor_stored_as_text() {
    for api in APIS {
        let server = ModelServer::scripted(vec![Answer::text("<think>想</think>\n涨了")]).await;
        let (reply, shown) = watch(&client(settings(&server, api), None)).await;
        let reply = reply.unwrap();
        assert_eq!([reply.text(), shown.concat()], ["涨了"; 2]);
        assert!(matches!(&reply.parts[0], Part::Reasoning(leaked) if leaked.text == "想"));
    }
}

#[tokio::test]
async fn a_reply_may_take_longer_than_the_timeout_while_it_makes_progress() {
    let timeout = Duration::from_secs(3);
    let gates = [Gate::new(), Gate::new()];
    let answer = Answer::text("慢慢写完").queued(gates[0].clone()).held_midway(gates[1].clone());
    let server = ModelServer::scripted(vec![answer]).await;
    let client = client(ModelSettings { timeout, ..settings(&server, Api::Chat) }, None);
    let dawdle = async {
        for gate in gates {
            gate.reached().await;
            tokio::time::sleep(timeout.mul_f64(0.55)).await;
            gate.open();
        }
    };
    assert_eq!(tokio::join!(ask(&client), dawdle).0.unwrap().text(), "慢慢写完");
}

#[tokio::test]
async fn a_response_that_used_every_token_is_cut_off_even_if_it_is_called_completed() {
    let answer = Answer::call("quote", json!({})).with_usage(1, 4096);
    let server = ModelServer::scripted(vec![answer]).await;
    let reply = ask(&client(settings(&server, Api::Responses), None)).await.unwrap();
    assert_eq!((reply.stop, reply.calls().count(), reply.broken_calls.len()), (Stop::Length, 0, 1));
}
