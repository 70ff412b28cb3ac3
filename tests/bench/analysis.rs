//! A `full` analysis against a model of fixed latency: its time, its fetches and its tokens.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[path = "../../shared/research/tests/research/rig.rs"]
mod rig;
#[path = "../../shared/research/tests/research/team/script.rs"]
mod script;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::Semaphore;
use xclaw_core::text::estimate_tokens;
use xclaw_testkit::Gate;
use xclaw_testkit::market::TENCENT;
use xclaw_testkit::model::{Answer, ModelServer};

use self::rig::{NOW, Rig};

const LATENCY: Duration = Duration::from_secs(3);

/// With a model that works on `at_once` requests at a time.
async fn analyze(at_once: usize) -> (Rig, f64) {
    let room = Arc::new(Semaphore::new(at_once));
    let model = ModelServer::start(move |seen| {
        let (gate, room) = (Gate::new(), room.clone());
        let answer = Answer::text(script::sound(seen).to_string()).held(gate.clone());
        tokio::spawn(async move {
            let _turn = room.acquire().await;
            tokio::time::sleep(LATENCY).await;
            gate.open();
        });
        answer
    });
    let rig = Rig::with(NOW, model.await, json!({})).await;
    let began = Instant::now();
    let outcome = rig.run("stock_analysis", json!({"symbol": "600519", "mode": "full"})).await;
    assert_eq!(outcome.data["action"], "buy", "{}", outcome.text);
    (rig, began.elapsed().as_secs_f64())
}

#[tokio::main]
async fn main() -> ExitCode {
    let (_, in_turn) = analyze(1).await;
    let (rig, together) = analyze(8).await;
    let (fetches, calls) = (rig.server.requests(), rig.model.requests());
    let mut counts = BTreeMap::new();
    for fetch in &fetches {
        *counts.entry((fetch.host.as_str(), &fetch.target)).or_insert(0) += 1;
    }
    // Two data sets, the price and the valuation, are read from Tencent's one address.
    let repeats =
        counts.iter().filter(|((host, _), count)| **count > 1 + usize::from(*host == TENCENT));
    let repeats: Vec<_> = repeats.collect();
    let tokens: u64 = calls.iter().map(|seen| estimate_tokens(&seen.body.to_string())).sum();
    let share = 100.0 * together / in_turn;
    println!(
        "time: {together:.2} s against {in_turn:.2} s one after another, {share:.0}% (at most 60%)"
    );
    println!(
        "fetches: {} from {} addresses; data sets fetched again: {repeats:?}",
        fetches.len(),
        counts.len()
    );
    println!("sent: about {tokens} tokens in {} calls (at most 40000)", calls.len());
    ExitCode::from(u8::from(share > 60.0 || !repeats.is_empty() || tokens > 40_000))
}
