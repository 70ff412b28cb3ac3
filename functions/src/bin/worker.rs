//! Runs the turns in the queue.

use std::convert::Infallible;
use std::process::ExitCode;

use lambda_runtime::service_fn;
use xclaw_functions::{run, sqs};

#[tokio::main]
async fn main() -> ExitCode {
    run(async |app| {
        let handler = async |event| Ok::<_, Infallible>(sqs::handle(&app, event).await);
        lambda_runtime::run(service_fn(handler)).await
    })
    .await
}
