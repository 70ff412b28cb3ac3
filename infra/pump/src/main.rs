//! Does for `cargo lambda watch` what an SQS event source does on AWS.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use reqwest::{Method, Url};
use serde_json::{Value, json};
use xclaw_core::http::Http;
use xclaw_core::id;
use xclaw_core::ports::{Queue, Received};

const AT_A_TIME: usize = 4;
/// Covers a rebuild of the worker, which takes over the hiding once it runs.
const HIDE: Duration = Duration::from_secs(120);
const WAIT: Duration = Duration::from_secs(20);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Feeds the queue that the settings name to the emulated `worker` function
#[derive(Parser)]
struct Args {
    /// The port of `cargo lambda watch` on 127.0.0.1
    #[arg(long, default_value_t = 9000)]
    port: u16,
}

struct Pump<'a> {
    queue: &'a dyn Queue,
    http: Http,
    worker: Url,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Args { port } = Args::parse();
    let worker = format!("http://127.0.0.1:{port}/2015-03-31/functions/worker/invocations");
    let (_, ports) = xclaw_functions::start().await?;
    let pump = Pump { queue: &*ports.queue, http: Http::default(), worker: worker.parse()? };
    futures::future::join_all((0..AT_A_TIME).map(|_| pump.run())).await;
    Ok(())
}

impl Pump<'_> {
    async fn run(&self) -> Infallible {
        loop {
            if let Err(error) = self.move_one().await {
                tracing::error!(error = format!("{error:#}"), "cannot pump the queue");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }

    async fn move_one(&self) -> Result<()> {
        let Some(message) = self.queue.receive(HIDE, WAIT).await? else { return Ok(()) };
        match self.invoke(&message).await {
            Ok(failures) if failures.is_empty() => self.queue.acknowledge(&message.receipt).await?,
            // The worker has said when it should come back.
            Ok(_) => {}
            Err(error) => {
                self.queue.hide(&message.receipt, PAUSE_AFTER_FAILURE).await?;
                return Err(error);
            }
        }
        Ok(())
    }

    /// The worker's `batchItemFailures`.
    async fn invoke(&self, message: &Received) -> Result<Vec<Value>> {
        let event = json!({"Records": [{
            "eventSource": "aws:sqs",
            "messageId": id::digest(&[&message.receipt.0]),
            "receiptHandle": message.receipt.0,
            "body": message.body,
        }]});
        let request = self.http.request(Method::POST, self.worker.clone())?.json(&event);
        let response = request.send().await.context("cannot reach the worker")?;
        ensure!(response.status().is_success(), "the worker answered {}", response.status());
        let reply: Value = response.json().await?;
        let failures = reply["batchItemFailures"].as_array();
        failures.cloned().with_context(|| format!("the worker failed: {reply}"))
    }
}
