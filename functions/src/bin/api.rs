//! Every route behind API Gateway. Turns are left to the worker.

use std::process::ExitCode;
use std::time::Duration;

use xclaw_app::http::Surface;
use xclaw_functions::{http, run};

/// An HTTP API waits no longer, whatever the function's own timeout.
const GATEWAY_LIMIT: Duration = Duration::from_secs(30);

#[tokio::main]
async fn main() -> ExitCode {
    run(async |app| {
        lambda_http::run(http::router(app, Surface::ApiFunction, Some(GATEWAY_LIMIT))).await
    })
    .await
}
