//! How every Lambda starts: its settings, its logger and its ports. It knows nothing of the app,
//! which the webhooks do not link.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tracing::Level;
use xclaw_aws::Aws;
use xclaw_core::logging::{self, Format};
use xclaw_core::ports::Ports;
use xclaw_core::settings::{SettingsError, Sources};
use xclaw_core::{Redactor, Settings, SystemClock, metrics};

/// The settings that come from the environment and from files.
pub fn sources() -> Result<Sources, SettingsError> {
    // On Lambda there is no such file; under an emulator it is the developer's own.
    let config = std::env::var_os("XCLAW_CONFIG").filter(|path| !path.is_empty());
    Sources::standard(&config.map_or(Sources::DEFAULT_FILE.into(), PathBuf::from))
}

/// Starts the JSON log and the metrics, and opens the ports. On AWS they have no scheduler, which a
/// webhook should not link.
pub async fn open(aws: &Aws, settings: &Settings) -> Result<Ports> {
    logging::init(Format::Json, settings.log_level, settings.redactor.clone());
    if let Some(storage) = &settings.storage.aws {
        metrics::enable(&storage.table);
    }
    let clock = Arc::new(SystemClock);
    Ok(match &settings.storage.aws {
        Some(storage) => aws.ports_without_scheduler(storage, clock).await?,
        #[cfg(feature = "sqlite")]
        None => xclaw_local::open(&settings.storage.data_dir, clock)?,
        #[cfg(not(feature = "sqlite"))]
        None => anyhow::bail!("this build has no SQLite; set XCLAW_STORE=dynamodb"),
    })
}

/// Hands what was `started` to `serve`. A failure of either is logged like everything else.
pub async fn run<T>(
    started: Result<T>,
    serve: impl AsyncFnOnce(T) -> Result<(), lambda_runtime::Error>,
) -> ExitCode {
    let outcome = match started {
        Ok(started) => serve(started).await,
        Err(error) => Err(error.into()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // The failure may have come before the settings that the logger is made from.
    logging::init(Format::Json, Level::ERROR, Redactor::default());
    tracing::error!(%error, "the function cannot run");
    ExitCode::FAILURE
}

/// Marks the log lines of one invocation.
pub fn span(context: &lambda_runtime::Context) -> tracing::Span {
    tracing::error_span!("invocation", request_id = context.request_id)
}
