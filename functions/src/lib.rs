//! What the Lambdas share: starting up, and turning Lambda's events into the app's calls.

mod deadline;
pub mod http;
pub mod sqs;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tracing::Level;
use xclaw_app::{App, Config};
use xclaw_aws::Aws;
use xclaw_core::logging::{self, Format};
use xclaw_core::ports::Ports;
use xclaw_core::settings::Sources;
use xclaw_core::{Redactor, SystemClock};

/// Starts the app and hands it to `serve`. A failure of either is logged like everything else.
pub async fn run(serve: impl AsyncFnOnce(App) -> Result<(), lambda_runtime::Error>) -> ExitCode {
    let outcome = match start().await {
        Ok((config, ports)) => serve(App::new(config, ports, Arc::new(SystemClock))).await,
        Err(error) => Err(error.into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // The failure may have come before the settings that the logger is made from.
    logging::init(Format::Json, Level::ERROR, Redactor::default());
    tracing::error!(%error, "the function cannot run");
    ExitCode::FAILURE
}

/// Reads the settings, installs the JSON logger and opens the ports.
pub async fn start() -> Result<(Config, Ports)> {
    // On Lambda there is no such file; under an emulator it is the developer's own.
    let config = std::env::var_os("XCLAW_CONFIG").filter(|path| !path.is_empty());
    let config = config.map_or(Sources::DEFAULT_FILE.into(), PathBuf::from);
    let aws = Aws::from_env();
    let config = Config::read(&aws.with_parameters(Sources::standard(&config)?).await?)?;
    let settings = &config.settings;
    logging::init(Format::Json, settings.log_level, settings.redactor.clone());

    let clock = Arc::new(SystemClock);
    let ports = match &settings.storage.aws {
        Some(storage) => aws.ports(storage, clock).await?,
        #[cfg(feature = "sqlite")]
        None => xclaw_local::open(&settings.storage.data_dir, clock)?,
        #[cfg(not(feature = "sqlite"))]
        None => anyhow::bail!("this build has no SQLite; set XCLAW_STORE=dynamodb"),
    };
    Ok((config, ports))
}

/// Marks the log lines of one invocation.
fn span(context: &lambda_runtime::Context) -> tracing::Span {
    tracing::error_span!("invocation", request_id = context.request_id)
}
