//! From a config file to a running [`App`].

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tracing::Level;
use xclaw_app::{App, Config};
use xclaw_core::logging::{self, Format};
use xclaw_core::ports::Ports;
use xclaw_core::settings::Sources;
use xclaw_core::{Settings, SystemClock};

#[cfg(feature = "aws")]
use xclaw_aws::Aws;

pub(crate) async fn config(file: &Path) -> Result<Config> {
    [file, Path::new(".env")].into_iter().for_each(xclaw_process::Sandbox::keep_secret);
    let mut config = config_of(Sources::standard(file)?).await?;
    if file != Path::new(Sources::DEFAULT_FILE) && !file.exists() {
        config.settings.warnings.push(format!("the config file {} does not exist", file.display()));
    }
    Ok(config)
}

pub(crate) async fn config_of(sources: Sources) -> Result<Config> {
    Ok(Config::read(&Aws::from_env().with_parameters(sources).await?)?)
}

pub(crate) async fn ports(settings: &Settings) -> Result<Ports> {
    let clock = Arc::new(SystemClock);
    Ok(match &settings.storage.aws {
        Some(storage) => Aws::from_env().ports(storage, clock).await?,
        None => xclaw_local::open(&settings.storage.data_dir, clock)?,
    })
}

/// Starts the log, and opens the adapters.
pub(crate) async fn foundation(settings: &Settings, level: Level) -> Result<Ports> {
    logging::init(Format::Text, level, settings.redactor.clone());
    ports(settings).await
}

pub(crate) async fn app(config: Config, level: Level) -> Result<App> {
    let ports = foundation(&config.settings, level).await?;
    Ok(App::new(config, ports, Arc::new(SystemClock)))
}

/// For a command that prints a result, where routine log lines would be noise.
pub(crate) async fn quietly(file: &Path) -> Result<App> {
    quiet_app(config(file).await?).await
}

pub(crate) async fn quiet_app(config: Config) -> Result<App> {
    let level = config.settings.log_level;
    app(config, if level == Level::INFO { Level::WARN } else { level }).await
}

/// What a build without the AWS SDK has in its place.
#[cfg(not(feature = "aws"))]
struct Aws;

#[cfg(not(feature = "aws"))]
impl Aws {
    const MISSING: &str =
        "needs a build with AWS support: add `--features aws` to the cargo command";

    fn from_env() -> Self {
        Self
    }

    async fn with_parameters(&self, sources: Sources) -> Result<Sources> {
        anyhow::ensure!(sources.ssm_path().is_none(), "`ssm_path` {}", Self::MISSING);
        Ok(sources)
    }

    async fn ports(
        &self,
        _: &xclaw_core::settings::AwsStorage,
        _: Arc<SystemClock>,
    ) -> Result<Ports> {
        anyhow::bail!("`store: dynamodb` {}", Self::MISSING)
    }
}
