//! What the Lambdas that run the app share: starting it, and turning Lambda's events into its calls.

mod deadline;
pub mod firing;
pub mod http;
pub mod sqs;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use xclaw_app::{App, Config};
use xclaw_aws::Aws;
use xclaw_core::SystemClock;
use xclaw_core::ports::Ports;

/// Starts the app and hands it to `serve`.
pub async fn run(serve: impl AsyncFnOnce(App) -> Result<(), lambda_runtime::Error>) -> ExitCode {
    let app = start().await.map(|(config, ports)| App::new(config, ports, Arc::new(SystemClock)));
    xclaw_start::run(app, serve).await
}

/// Reads all the settings, installs the JSON logger and opens the ports.
pub async fn start() -> Result<(Config, Ports)> {
    xclaw_files::serve_as_reader_if_asked();
    let aws = Aws::from_env();
    let mut config = Config::read(&aws.with_parameters(xclaw_start::sources()?).await?)?;
    if config.settings.shell.in_chat {
        config.settings.warnings.push("`bash_enabled` has no effect on Lambda".into());
    }
    let mut ports = xclaw_start::open(&aws, &config.settings).await?;
    if let Some(storage) = &config.settings.storage.aws {
        ports.scheduler = aws.scheduler(storage).await?;
    }
    Ok((config, ports))
}
