//! How soon a chat platform gets its acknowledgement: from a cold Lambda, and from `xclaw start`.
//!
//! ```sh
//! cargo build --release --package xclaw-webhooks --no-default-features --bins --examples
//! cargo bench --bench webhooks
//! ```

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod aws_over_tls;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::routing::{get, post};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::mpsc;
use xclaw_testkit::model::{Answer, ModelServer};
use xclaw_testkit::platforms::{self, StandIn, Webhook};
use xclaw_testkit::product::Product;
use xclaw_testkit::{Gate, Server};

use crate::aws_over_tls::AwsOverTls;

const XCLAW: &str = env!("CARGO_BIN_EXE_xclaw");
const STARTS: u64 = 21;
const MESSAGES: u64 = 1000;
const CHATS: u64 = 50;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let platforms = platforms::all().await;
    println!("a Lambda's start to first acknowledgement over TLS, median of {STARTS} (target 3x)");
    for platform in &platforms {
        let [empty, plain, with_ssm] = cold_starts(&**platform).await;
        for (settings, time) in [("environment", plain), ("SSM", with_ssm)] {
            let (name, ratio) = (platform.name(), time / empty);
            println!(
                "  {name:10} settings in {settings:12}{time:6.1} ms, empty function {empty:5.1} ms, {ratio:.2}x"
            );
        }
    }
    println!("\nlocal acknowledgement, model stalled, {MESSAGES} messages (target 20 ms at p99)");
    for platform in &platforms {
        let mut times = while_the_model_stalls(&**platform).await;
        let [p50, p99] = [50, 99].map(|rank| percentile_ms(&mut times, rank));
        println!("  {:10} p50 {p50:.2} ms, p99 {p99:.2} ms", platform.name());
    }
}

/// Medians in ms: of the empty function, and of the webhook without SSM and with it.
async fn cold_starts(platform: &dyn StandIn) -> [f64; 3] {
    let aws = AwsOverTls::start(platform.settings().into_iter().collect()).await;
    let (mut plain, mut with_ssm) = (aws.variables(), aws.variables());
    plain.extend(platform.variables());
    with_ssm.insert("XCLAW_SSM_PATH".into(), "/xclaw".into());
    with_ssm.insert(format!("XCLAW_{}_ENABLED", platform.name().to_uppercase()), "true".into());
    let function = platform.function();
    let mut runs = [
        ("examples/empty-function", aws.variables(), Vec::new()),
        (&function, plain, Vec::new()),
        (&function, with_ssm, Vec::new()),
    ];
    // Taking turns spreads the machine's noise evenly.
    for id in 1..=STARTS {
        for (program, variables, times) in &mut runs {
            let before = aws.queued();
            times.push(cold_start(program, variables, &platform.message("a", id, "你好")).await);
            assert_eq!(aws.queued(), before + 1, "{program} acknowledged what it had not queued");
        }
    }
    runs.map(|(_, _, mut times)| percentile_ms(&mut times, 50))
}

async fn cold_start(
    program: &str,
    variables: &BTreeMap<String, String>,
    request: &Webhook,
) -> Duration {
    let (runtime, mut responses) = runtime_api(&request.event()).await;
    let (path, home) = (Path::new(XCLAW).with_file_name(program), TempDir::new().unwrap());
    assert!(path.exists(), "{} is not built; see the top of {}", path.display(), file!());
    let mut command = Command::new(path);
    command.env_clear().envs(variables).current_dir(&home).kill_on_drop(true).envs([
        ("AWS_LAMBDA_RUNTIME_API", runtime.url()),
        ("AWS_LAMBDA_FUNCTION_NAME", "webhook"),
        ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
        ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
    ]);
    let started = Instant::now();
    let mut function = command.spawn().unwrap();
    let response = tokio::select! {
        response = responses.recv() => response.unwrap(),
        status = function.wait() => panic!("{program} ended: {status:?}"),
    };
    let time = started.elapsed();
    function.kill().await.unwrap();
    assert_eq!(serde_json::from_str::<Value>(&response).unwrap()["statusCode"], 200, "{response}");
    time
}

/// Lambda's side of one invocation, and what the function posts back.
async fn runtime_api(event: &Value) -> (Server, mpsc::UnboundedReceiver<String>) {
    let event = Arc::new(Mutex::new(Some(event.to_string())));
    let next = move || async move {
        let Some(event) = event.lock().unwrap().take() else { return std::future::pending().await };
        ([("lambda-runtime-aws-request-id", "1"), ("lambda-runtime-deadline-ms", "0")], event)
    };
    let (respond, responses) = mpsc::unbounded_channel();
    let outcome = move |body: String| async move { respond.send(body).unwrap() };
    let router = Router::new()
        .route("/2018-06-01/runtime/invocation/next", get(next))
        .route("/2018-06-01/runtime/invocation/1/{outcome}", post(outcome));
    (Server::start(router).await, responses)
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
