//! One platform's webhook as a Lambda: it verifies, enqueues and acknowledges.
//!
//! A handshake has one second, cold start included, so nothing here links the app.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::Response;
use lambda_http::RequestExt;
use tracing::{Instrument, Span};
use xclaw_aws::Aws;
use xclaw_channels::{Channels, Inbox};
use xclaw_core::db::Db;
use xclaw_core::settings::{SettingsError, Sources};
use xclaw_core::{Settings, SystemClock};

/// With the platform's own, these are all the parameters that template.yaml lets a webhook read.
const SHARED_KEYS: [&str; 2] = ["control_chat_ids", "log_level"];

/// Serves `/webhook/{platform}`. Lambda sends one request at a time, so one thread does.
#[tokio::main(flavor = "current_thread")]
pub async fn serve(platform: &str) -> ExitCode {
    xclaw_start::run(start(platform).await, lambda_http::run).await
}

async fn start(platform: &str) -> Result<Router> {
    let aws = Aws::from_env();
    let sources = aws.with_named_parameters(xclaw_start::sources()?, keys(platform)?).await?;
    // Its warnings would call other crates' keys unknown. The worker, which reads them all, warns.
    let (settings, channels) =
        Settings::read_with(&sources, |keys| Channels::read_one(keys, platform))?;
    let channel = channels.get(platform);
    let channel =
        channel.with_context(|| format!("{platform} is off; set `{platform}_enabled`"))?;
    ensure!(
        !channel.uses_socket(),
        "`{platform}_mode` is socket, which only `xclaw start` can serve; set it to webhook"
    );
    let ports = xclaw_start::open(&aws, &settings).await?;
    let inbox = Inbox::new(Db::new(ports.store, ports.blobs, Arc::new(SystemClock)), ports.queue);
    Ok(channels.router(inbox).layer(middleware::from_fn(with_invocation)))
}

/// The settings to fetch from SSM.
fn keys(platform: &str) -> Result<Vec<String>, SettingsError> {
    let prefix = format!("{platform}_");
    let is_needed = |key: &&str| key.starts_with(&prefix) || SHARED_KEYS.contains(key);
    let (_, keys) = Settings::read_with(&Sources::default(), |keys| {
        Channels::read_one(keys, platform)?;
        Ok(keys.in_effect().filter(is_needed).map(String::from).collect())
    })?;
    Ok(keys)
}

async fn with_invocation(request: Request, next: Next) -> Response {
    let span = request.lambda_context_ref().map_or_else(Span::none, xclaw_start::span);
    next.run(request).instrument(span).await
}
