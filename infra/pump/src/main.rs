//! Does for `cargo lambda watch` what SQS event sources and EventBridge Scheduler do on AWS.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_aws::Aws;
use xclaw_core::http::Http;
use xclaw_core::ports::{Firing, Queue, Received};
use xclaw_core::{SystemClock, id};
use xclaw_jobs::Timer;

/// For each queue.
const AT_A_TIME: usize = 4;
/// Covers a rebuild of the worker, which takes over the hiding once it runs.
const HIDE: Duration = Duration::from_secs(120);
const WAIT: Duration = Duration::from_secs(20);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Feeds the queues that the settings name to the emulated `worker`, and fires the schedules
#[derive(Parser)]
struct Args {
    /// The port of `cargo lambda watch` on 127.0.0.1
    #[arg(long, default_value_t = 9000)]
    port: u16,
}

#[derive(Clone)]
struct Emulator {
    http: Http,
    port: u16,
}

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator { port: Args::parse().port, http: Http::default() };
    let (config, ports) = xclaw_functions::start().await?;
    let clock = Arc::new(SystemClock);
    let scheduler = match &config.settings.storage.aws {
        Some(storage) => Aws::from_env().played_scheduler(storage, clock.clone()).await?,
        None => ports.scheduler,
    };
    let target = emulator.clone();
    let fire = move |firing| target.clone().fire(firing);
    let timer = Timer { scheduler, clock, beat: Duration::from_secs(1), fire };
    let queues = [&*ports.queue, &*ports.pushes].repeat(AT_A_TIME);
    let pumps = join_all(queues.into_iter().map(|queue| emulator.pump(queue)));
    tokio::select! {
        never = timer.run() => match never {},
        _ = pumps => Ok(()),
    }
}

impl Emulator {
    async fn pump(&self, queue: &dyn Queue) -> Infallible {
        loop {
            if let Err(error) = self.move_one(queue).await {
                tracing::error!(error = format!("{error:#}"), "cannot pump the queue");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }

    async fn move_one(&self, queue: &dyn Queue) -> Result<()> {
        let Some(message) = queue.receive(HIDE, WAIT).await? else { return Ok(()) };
        match self.work(&message).await {
            Ok(failures) if failures.is_empty() => queue.acknowledge(&message.receipt).await?,
            // The worker has said when it should come back.
            Ok(_) => {}
            Err(error) => {
                queue.hide(&message.receipt, PAUSE_AFTER_FAILURE).await?;
                return Err(error);
            }
        }
        Ok(())
    }

    /// The worker's `batchItemFailures`.
    async fn work(&self, message: &Received) -> Result<Vec<Value>> {
        let event = json!({"Records": [{
            "eventSource": "aws:sqs",
            "messageId": id::digest(&[&message.receipt.0]),
            "receiptHandle": message.receipt.0,
            "body": message.body,
        }]});
        let reply = self.invoke("worker", &event).await?;
        let failures = reply["batchItemFailures"].as_array();
        failures.cloned().with_context(|| format!("the worker failed: {reply}"))
    }

    async fn fire(self, firing: Firing) -> Result<()> {
        let function = firing.function.name();
        let reply = self.invoke(function, &json!(firing)).await?;
        ensure!(reply.is_null(), "{function} failed: {reply}");
        Ok(())
    }

    async fn invoke(&self, function: &str, event: &Value) -> Result<Value> {
        let port = self.port;
        let url = format!("http://127.0.0.1:{port}/2015-03-31/functions/{function}/invocations");
        let request = self.http.request(Method::POST, url.parse()?)?.json(event);
        let response = request.send().await.with_context(|| format!("cannot reach {function}"))?;
        ensure!(response.status().is_success(), "{function} answered {}", response.status());
        Ok(response.json().await?)
    }
}
