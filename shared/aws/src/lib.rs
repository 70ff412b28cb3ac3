//! The ports on DynamoDB, SQS, S3 and EventBridge Scheduler, and settings from SSM Parameter Store.

mod config;
mod dynamodb;
mod explain;
mod s3;
mod scheduler;
mod sqs;
mod ssm;

use std::sync::Arc;

use aws_config::SdkConfig;
use tokio::sync::OnceCell;
use xclaw_core::Clock;
use xclaw_core::ports::{Ports, Scheduler};
use xclaw_core::settings::{AwsStorage, Sources};

use crate::dynamodb::DynamoStore;
use crate::s3::S3Blobs;
pub use crate::scheduler::firing;
use crate::scheduler::{EventBridge, Played, Unavailable};
use crate::sqs::SqsQueue;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AwsError {
    #[error("no AWS region is set; set AWS_REGION")]
    NoRegion,
    #[error("`store: dynamodb` also needs `{}`", .0.join("`, `"))]
    MissingSettings(Vec<&'static str>),
    #[error("cannot read the settings under {path} in SSM Parameter Store: {why}")]
    Parameters { path: String, why: String },
}

/// A way into one AWS account and region.
pub struct Aws(OnceCell<SdkConfig>);

impl Aws {
    /// Follows the standard `AWS_*` variables and profiles, endpoint overrides included. They are
    /// read on first use, so this costs nothing where AWS turns out not to be needed.
    pub fn from_env() -> Self {
        Self(OnceCell::new())
    }

    /// Uses dummy keys at these two addresses, whatever the environment says.
    pub fn emulated(dynamodb_url: &str, others_url: &str) -> Self {
        Self(config::emulated(dynamodb_url, others_url).into())
    }

    /// Adds the settings under `ssm_path`, if that is set. What `sources` has already wins.
    pub async fn with_parameters(&self, sources: Sources) -> Result<Sources, AwsError> {
        let Some(path) = sources.ssm_path() else { return Ok(sources) };
        let values = ssm::read(self.sdk().await?, path).await?;
        Ok(sources.with_values(ssm::ORIGIN, values))
    }

    /// Likewise, but of `keys` alone. That takes one round trip, where a folder takes one for every
    /// ten parameters, and no right to read the others.
    pub async fn with_named_parameters(
        &self,
        sources: Sources,
        mut keys: Vec<String>,
    ) -> Result<Sources, AwsError> {
        let Some(path) = sources.ssm_path() else { return Ok(sources) };
        keys.retain(|key| !sources.sets(key));
        let values = ssm::read_named(self.sdk().await?, path, &keys).await?;
        Ok(sources.with_values(ssm::ORIGIN, values))
    }

    /// Makes no request: a missing table or queue shows at the first call.
    pub async fn ports(
        &self,
        storage: &AwsStorage,
        clock: Arc<dyn Clock>,
    ) -> Result<Ports, AwsError> {
        let ports = self.ports_without_scheduler(storage, clock).await?;
        Ok(Ports { scheduler: self.scheduler(storage).await?, ..ports })
    }

    /// A binary that calls only this links nothing of Scheduler's SDK.
    pub async fn ports_without_scheduler(
        &self,
        storage: &AwsStorage,
        clock: Arc<dyn Clock>,
    ) -> Result<Ports, AwsError> {
        let [queue, pushes, dead_letters, bucket] = required([
            ("queue_url", &storage.queue_url),
            ("push_queue_url", &storage.push_queue_url),
            ("dead_letter_queue_url", &storage.dead_letter_queue_url),
            ("s3_bucket", &storage.bucket),
        ])?;
        let sdk = self.sdk().await?;
        Ok(Ports {
            store: Arc::new(DynamoStore::new(sdk, storage.table.clone(), clock)),
            queue: Arc::new(SqsQueue::new(sdk, queue, dead_letters.clone())),
            pushes: Arc::new(SqsQueue::new(sdk, pushes, dead_letters)),
            scheduler: Arc::new(Unavailable("this function has none".into())),
            blobs: Arc::new(S3Blobs::new(sdk, &bucket)),
        })
    }

    /// Missing settings show at its first call, so that commands that schedule nothing need none.
    pub async fn scheduler(&self, storage: &AwsStorage) -> Result<Arc<dyn Scheduler>, AwsError> {
        Ok(match EventBridge::new(self.sdk().await?, storage) {
            Ok(scheduler) => Arc::new(scheduler),
            Err(error) => Arc::new(Unavailable(error.to_string())),
        })
    }

    /// One that also says what is due, for an emulator that fires nothing.
    pub async fn played_scheduler(
        &self,
        storage: &AwsStorage,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<dyn Scheduler>, AwsError> {
        Ok(Arc::new(Played::new(EventBridge::new(self.sdk().await?, storage)?, clock)))
    }

    async fn sdk(&self) -> Result<&SdkConfig, AwsError> {
        self.0.get_or_try_init(config::from_env).await
    }
}

/// The values of `settings`, or the names of those that have none.
fn required<const N: usize>(
    settings: [(&'static str, &Option<String>); N],
) -> Result<[String; N], AwsError> {
    let missing: Vec<_> =
        settings.iter().filter(|(_, value)| value.is_none()).map(|(key, _)| *key).collect();
    if missing.is_empty() {
        Ok(settings.map(|(_, value)| value.clone().unwrap_or_default()))
    } else {
        Err(AwsError::MissingSettings(missing))
    }
}
