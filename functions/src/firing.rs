//! The app's jobs behind EventBridge Scheduler.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use lambda_runtime::{LambdaEvent, service_fn};
use serde_json::Value;
use tracing::Instrument;
use xclaw_app::App;
use xclaw_core::ports::{Firing, Function};
use xclaw_core::trace;

/// Serves the firings of `function`. An error fails the invocation, so that Lambda tries again.
#[tokio::main]
pub async fn serve(function: Function) -> ExitCode {
    crate::run(async |app| {
        let handler = async |event: LambdaEvent<Value>| {
            let span = xclaw_start::span(&event.context);
            let firing = xclaw_aws::firing(event.payload).context("the event is no firing");
            let span = match &firing {
                Ok(firing) => span.in_scope(|| trace::span(&firing.trace_id())),
                Err(_) => span,
            };
            let outcome = async { fire(&app, function, firing?).await };
            let outcome = outcome.instrument(span.clone()).await;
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

async fn fire(app: &App, function: Function, firing: Firing) -> Result<()> {
    ensure!(firing.function == function, "the firing is for `{}`", firing.function.name());
    if function == Function::Maintenance {
        // The other functions are frozen between requests, and may never finish a refresh.
        app.mcp_servers().refresh().await;
    }
    Ok(app.jobs().fire(&firing).await?)
}
