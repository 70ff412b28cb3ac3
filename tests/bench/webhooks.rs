//! How soon `xclaw start` acknowledges a chat platform: `cargo bench --bench webhooks`.

#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use xclaw_testkit::Gate;
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::platforms::{self, StandIn};
use xclaw_testkit::product::Product;

const XCLAW: &str = env!("CARGO_BIN_EXE_xclaw");
const MESSAGES: u64 = 1000;
const CHATS: u64 = 50;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    println!("local acknowledgement, model stalled, {MESSAGES} messages (target 20 ms at p99)");
    for platform in platforms::all().await {
        let mut times = while_the_model_stalls(&*platform).await;
        let [p50, p99] = [50, 99].map(|rank| percentile_ms(&mut times, rank));
        println!("  {:10} p50 {p50:.2} ms, p99 {p99:.2} ms", platform.name());
    }
}

/// Each message comes on a new connection.
async fn while_the_model_stalls(platform: &dyn StandIn) -> Vec<Duration> {
    let stall = Gate::new();
    let held = stall.clone();
    let model = ModelServer::start(move |_| Answer::text("好").held(held.clone())).await;
    let product = Product::new(XCLAW, model).await.with_settings(platform.settings());
    let server = product.start().await;
    let mut times = Vec::new();
    for id in 1..=MESSAGES {
        let message = platform.message(&format!("chat{}", id % CHATS), id, "你好");
        let request = message.request(server.url());
        let started = Instant::now();
        request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
        times.push(started.elapsed());
        stall.reached().await;
    }
    server.kill().await;
    times
}

fn percentile_ms(times: &mut [Duration], rank: usize) -> f64 {
    times.sort();
    times[times.len() * rank / 100].as_secs_f64() * 1000.0
}
