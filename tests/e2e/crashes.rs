//! Processes that are killed or told to stop in the middle of a turn.

use serde_json::json;
use xclaw_testkit::Gate;
use xclaw_testkit::aws::AwsPeers;
use xclaw_testkit::model::{Answer, Role};
use xclaw_testkit::product::{Product, assistant, finish, send, signal};

use crate::{PRICE, QUESTION, assert_has, product_with, slow_product};

/// A model that holds each chat at the step that its first message names.
async fn held_at_each_step(gate: &Gate) -> Product {
    let gate = gate.clone();
    product_with(move |seen| {
        let (first, answer) = (&seen.messages[0].text, assistant(seen));
        match seen.last_results() {
            [] if first.starts_with("ask") => answer.held(gate.clone()),
            [_] if first.starts_with("answer") => answer.held_midway(gate.clone()),
            // A quote that no other chat has put in the cache.
            [] if first.starts_with("tool") => {
                answer.and_call("stock_quote", json!({ "symbol": "00700" }))
            }
            _ => answer,
        }
    })
    .await
}

async fn a_killed_server_resumes_every_step(product: Product, model_gate: Gate) {
    let server = product.start().await;
    let text = |step: &str| format!("{step} {QUESTION}");
    // Each way of coming back to a turn: the queue, a retry, a poll and the next message.
    let queued = server.submit("queue", &text("answer")).await;
    tokio::spawn(server.message("retry", &text("answer")).header("idempotency-key", "k").send());
    let stream = server
        .post("/api/chat/stream", json!({ "chat_id": "poll", "message": text("ask") }))
        .send()
        .await
        .unwrap();
    let polled = stream.headers()["x-turn-id"].to_str().unwrap().to_owned();
    tokio::spawn(server.message("next", &text("ask")).send());
    model_gate.reached_by(4).await;
    let market_gate = Gate::new();
    product.market.hold(market_gate.clone());
    let in_tool = server.submit("tool", &text("tool")).await;
    market_gate.reached().await;

    server.kill().await;
    model_gate.open();
    market_gate.open();
    let server = product.start().await;

    let retry = server.message("retry", &text("answer")).header("idempotency-key", "k");
    let (retried, next, ..) = tokio::join!(
        send(retry),
        server.say("next", "在吗"),
        server.outcome(&queued),
        server.outcome(&polled),
        server.outcome(&in_tool),
    );
    assert_has(&retried.1["reply"], PRICE);
    assert_eq!(next, "答：在吗");
    for (chat, length) in [("queue", 2), ("retry", 2), ("poll", 2), ("tool", 2), ("next", 4)] {
        let history = server.history(chat).await;
        assert_eq!(history.len(), length, "{chat}: {history:?}");
        assert_has(&history[1], PRICE);
    }
    // Only what was cut off ran twice: two first model calls, and one quote.
    let first_calls =
        product.model.requests().iter().filter(|seen| seen.messages.len() == 1).count();
    let quotes = product.market.requests().iter().filter(|it| it.target.contains("00700")).count();
    assert_eq!((first_calls, quotes), (5 + 2, 1 + 1));
    assert_eq!(product.model.refusals(), [""; 0]);
}

#[tokio::test]
async fn a_killed_server_resumes_every_step_on_sqlite() {
    let gate = Gate::new();
    a_killed_server_resumes_every_step(held_at_each_step(&gate).await, gate).await;
}

#[tokio::test]
async fn a_killed_server_resumes_every_step_on_dynamodb() {
    let Some(peers) = AwsPeers::from_env().filter(|_| cfg!(feature = "aws")) else { return };
    let gate = Gate::new();
    let product = held_at_each_step(&gate).await.with_variables(peers.create().await.variables);
    a_killed_server_resumes_every_step(product, gate).await;
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_lets_a_running_turn_finish() {
    let gate = Gate::new();
    let product = slow_product(&gate).await;
    let server = product.start().await;

    let (reply, ()) = tokio::join!(server.say("a", "慢"), async {
        gate.reached().await;
        server.signal("TERM").await;
        while !server.log().contains("stopping") {
            tokio::task::yield_now().await;
        }
        gate.open();
    });

    assert_eq!(reply, "答：慢");
    assert!(server.ended().await.success());
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_saves_a_turn_that_takes_too_long_for_the_next_start() {
    let gate = Gate::new();
    let product = held_at_each_step(&gate).await;
    let server = product.start().await;
    let ((status, body), ()) =
        tokio::join!(send(server.message("a", &format!("answer {QUESTION}"))), async {
            gate.reached().await;
            server.signal("INT").await;
        });
    assert_eq!(status, 202);
    assert!(server.ended().await.success());
    assert_has(product.run(&["status"]).await.stdout, "1 waiting");

    gate.open();
    let server = product.start().await;

    assert_has(&server.outcome(body["turn_id"].as_str().unwrap()).await["reply"], PRICE);
    assert_eq!(product.market.requests().len(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn in_the_terminal_ctrl_c_stops_the_turn_and_sigterm_saves_it() {
    for (name, remembered) in [("INT", "已停止。"), ("TERM", "答：慢")] {
        let gate = Gate::new();
        let product = slow_product(&gate).await;
        let mut child = product.spawn(&["chat", "-m", "慢"]);
        drop(child.stdin.take());
        gate.reached().await;

        signal(&child, name).await;
        assert!(!finish(child).await.ok);
        gate.open();

        assert_eq!(product.run(&["chat", "-m", "在吗"]).await.stdout, "答：在吗\n");
        let last = product.model.requests().pop().unwrap();
        assert_eq!(
            (last.messages[1].role, last.messages[1].text.as_str()),
            (Role::Assistant, remembered)
        );
    }
}

#[tokio::test]
async fn a_lease_outlasts_a_model_that_is_slower_than_it() {
    let gate = Gate::new();
    let waiting = gate.clone();
    let product = product_with(move |_| Answer::text("好").held(waiting.clone())).await;
    let (holder, rival) = (product.start().await, product.start().await);

    tokio::join!(holder.say("a", "一"), async {
        gate.reached().await;
        tokio::join!(rival.say("a", "二"), async {
            tokio::time::sleep(std::time::Duration::from_secs(18)).await;
            gate.open();
        });
    });

    assert_eq!(product.model.requests().len(), 2);
    assert_eq!(rival.history("a").await, ["一", "好", "二", "好"]);
}
