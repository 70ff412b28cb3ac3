//! Runs `xclaw start` among its stand-ins, for tests that are not written in Rust.
//!
//! Usage: `stage XCLAW_BINARY SETTINGS_AS_JSON`. It prints where the server listens, answers each
//! line of standard input with a line of JSON, and stops the server when the input ends.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use xclaw_testkit::Gate;
use xclaw_testkit::market::Fault;
use xclaw_testkit::model::{Answer, KEY, ModelServer};
use xclaw_testkit::product::{Product, assistant};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Say(Vec<Scripted>),
    Release,
    Requests,
    BreakMarket,
    Log,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Scripted {
    text: String,
    reasoning: Option<String>,
    calls: Vec<(String, Value)>,
    held: bool,
    status: Option<u16>,
}

impl Scripted {
    fn answer(self, gate: &Gate) -> Answer {
        if let Some(status) = self.status {
            return Answer::error(status, json!({"error": {"message": self.text}}));
        }
        let answer =
            self.reasoning.into_iter().fold(Answer::text(self.text), Answer::with_reasoning);
        let answer = self
            .calls
            .into_iter()
            .fold(answer, |answer, (name, args)| answer.and_call(&name, args));
        if self.held { answer.held_midway(gate.clone()) } else { answer }
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let binary = std::fs::canonicalize(args.next().context("name the xclaw binary")?)?;
    let settings: BTreeMap<String, String> =
        serde_json::from_str(args.next().as_deref().unwrap_or("{}"))?;

    let script = Arc::new(Mutex::new(VecDeque::new()));
    let queued = script.clone();
    let model = ModelServer::start(move |seen| {
        let next = queued.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        next.unwrap_or_else(|| assistant(seen))
    });
    let product = Product::new(&binary.to_string_lossy(), model.await).await;
    let product = product.with_settings(settings.into_iter().collect());
    let server = product.start().await;
    let (url, home, model_url) = (server.url(), product.home(), product.model.url());
    println!("{}", json!({"url": url, "home": home, "model_url": model_url, "model_key": KEY}));

    let mut gate = Gate::new();
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let mut reply = Value::Null;
        match serde_json::from_str(&line)? {
            Order::Say(answers) => script
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(answers.into_iter().map(|scripted| scripted.answer(&gate))),
            Order::Release => std::mem::take(&mut gate).open(),
            Order::Requests => {
                reply = product.model.requests().into_iter().map(|seen| seen.body).collect();
            }
            Order::BreakMarket => _ = product.market.fail_all_but(&[], Fault::Html),
            Order::Log => reply = server.log().into(),
        }
        println!("{reply}");
    }
    server.kill().await;
    Ok(())
}
