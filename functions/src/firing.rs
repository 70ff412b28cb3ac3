//! The app's jobs behind EventBridge Scheduler.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::Value;
use tracing::Instrument;
use xclaw_app::App;
use xclaw_core::ports::Function;

/// Serves the firings of `function`. An error fails the invocation, so that Lambda tries again.
#[tokio::main]
pub async fn serve(function: Function) -> ExitCode {
    crate::run(async |app| {
        let handler = async |event: LambdaEvent<Value>| {
            let span = xclaw_start::span(&event.context);
            let outcome = fire(&app, function, event.payload).instrument(span.clone()).await;
            outcome.map_err(|error| {
                span.in_scope(|| tracing::error!(error = format!("{error:#}"), "a firing failed"));
                // The cause stays in the log, where secrets are blanked.
                "the firing failed; the function's log says why"
            })
        };
        lambda_runtime::run(service_fn(handler)).await
    })
    .await
}

async fn fire(app: &App, function: Function, event: Value) -> Result<()> {
    let firing = xclaw_aws::firing(event).context("the event is no firing")?;
    ensure!(firing.function == function, "the firing is for `{}`", firing.function.name());
    if function == Function::Maintenance {
        // The other functions are frozen between requests, and may never finish a refresh.
        app.mcp_servers().refresh().await;
    }
    Ok(app.jobs().fire(&firing).await?)
}
