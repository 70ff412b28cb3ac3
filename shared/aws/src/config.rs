//! The SDK's configuration, and what each client changes in it.

use std::sync::LazyLock;
use std::time::Duration;

use aws_config::environment::EnvironmentVariableCredentialsProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_types::service_config::{LoadServiceConfig, ServiceConfigKey};

use crate::AwsError;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// Well inside a conversation's lease, so that a lost call is retried before the lease lapses.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(5);

/// A client that is built at its first call, as that loads the root certificates.
pub(crate) type Lazy<C> = LazyLock<C, Box<dyn FnOnce() -> C + Send>>;

pub(crate) async fn from_env() -> Result<SdkConfig, AwsError> {
    let mut loader = aws_config::defaults(BehaviorVersion::latest());
    // The default chain would choose these too, but first builds an STS client for a later link.
    let environment = EnvironmentVariableCredentialsProvider::new();
    if environment.provide_credentials().await.is_ok() {
        loader = loader.credentials_provider(environment);
    }
    let config = loader.load().await;
    if config.region().is_some() { Ok(config) } else { Err(AwsError::NoRegion) }
}

pub(crate) fn emulated(dynamodb: &str, others: &str) -> SdkConfig {
    let keys = Credentials::new("emulated", "emulated", None, None, "emulated");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::from_static("us-east-1"))
        .credentials_provider(SharedCredentialsProvider::new(keys))
        .service_config(Emulators { dynamodb: dynamodb.into(), others: others.into() })
        .build()
}

pub(crate) fn timeouts(call: Duration) -> TimeoutConfig {
    TimeoutConfig::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .operation_attempt_timeout(call)
        .build()
}

/// Where S3 is, by the rules that the SDK's own clients follow.
pub(crate) fn s3_endpoint(config: &SdkConfig, region: &str) -> String {
    let key = ServiceConfigKey::builder().service_id("S3").env(ENDPOINT).profile("endpoint_url");
    let chosen = key.build().ok().and_then(|key| config.service_config()?.load_config(key));
    chosen.or_else(|| config.endpoint_url().map(String::from)).unwrap_or_else(|| {
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        format!("https://s3.{region}.{domain}")
    })
}

const ENDPOINT: &str = "AWS_ENDPOINT_URL";

#[derive(Debug)]
struct Emulators {
    dynamodb: String,
    others: String,
}

impl LoadServiceConfig for Emulators {
    fn load_config(&self, key: ServiceConfigKey<'_>) -> Option<String> {
        let url = if key.service_id() == "DynamoDB" { &self.dynamodb } else { &self.others };
        (key.env() == ENDPOINT).then(|| url.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn s3_has_its_own_domain_in_china_and_yields_to_an_override() {
        let plain = SdkConfig::builder().build();
        assert_eq!(s3_endpoint(&plain, "ap-east-1"), "https://s3.ap-east-1.amazonaws.com");
        assert_eq!(s3_endpoint(&plain, "cn-north-1"), "https://s3.cn-north-1.amazonaws.com.cn");
        let overridden = SdkConfig::builder().endpoint_url("http://127.0.0.1:1").build();
        assert_eq!(s3_endpoint(&overridden, "cn-north-1"), "http://127.0.0.1:1");
    }
}
