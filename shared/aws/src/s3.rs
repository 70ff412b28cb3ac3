//! Blobs in an S3 bucket. `object_store` does the four calls at a fraction of the SDK's build time.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use bytes::Bytes;
use futures::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use object_store::path::Path;
use object_store::{ClientOptions, CredentialProvider, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::sync::{Mutex, OnceCell};
use xclaw_core::ports::{BlobError, BlobKey, Blobs};

use crate::config;

pub(crate) struct S3Blobs {
    builder: AmazonS3Builder,
    /// Most invocations touch no blob, and building the client loads the root certificates.
    client: OnceCell<AmazonS3>,
}

impl S3Blobs {
    pub(crate) fn new(sdk: &SdkConfig, bucket: &str) -> Self {
        let region = sdk.region().map(ToString::to_string).unwrap_or_default();
        let endpoint = config::s3_endpoint(sdk, &region);
        let options = ClientOptions::new()
            .with_allow_http(endpoint.starts_with("http://"))
            .with_connect_timeout(config::CONNECT_TIMEOUT)
            .with_timeout(Duration::from_secs(30));
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: Duration::from_secs(15),
            ..RetryConfig::default()
        };
        let chain = SdkChain { chain: sdk.credentials_provider(), cached: Mutex::default() };
        let builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            .with_endpoint(endpoint)
            .with_credentials(Arc::new(chain))
            .with_client_options(options)
            .with_retry(retry)
            .with_disable_bulk_delete(true);
        Self { builder, client: OnceCell::new() }
    }

    async fn client(&self) -> Result<&AmazonS3, BlobError> {
        self.client.get_or_try_init(async || self.builder.clone().build()).await.map_err(failed)
    }
}

#[async_trait]
impl Blobs for S3Blobs {
    async fn put(&self, key: &BlobKey, content: Bytes) -> Result<(), BlobError> {
        self.client().await?.put(&path(key), content.into()).await.map(drop).map_err(failed)
    }

    async fn get(&self, key: &BlobKey) -> Result<Option<Bytes>, BlobError> {
        match self.client().await?.get(&path(key)).await {
            Ok(object) => object.bytes().await.map(Some).map_err(failed),
            Err(error) if is_missing_key(&error) => Ok(None),
            Err(error) => Err(failed(error)),
        }
    }

    async fn delete(&self, key: &BlobKey) -> Result<(), BlobError> {
        match self.client().await?.delete(&path(key)).await {
            Err(error) if !is_missing_key(&error) => Err(failed(error)),
            _ => Ok(()),
        }
    }

    async fn list(&self, folder: &BlobKey) -> Result<Vec<BlobKey>, BlobError> {
        let objects = self.client().await?.list(Some(&path(folder)));
        let paths: Vec<_> =
            objects.map_ok(|object| object.location).try_collect().await.map_err(failed)?;
        let mut keys: Vec<_> = paths.into_iter().flat_map(BlobKey::new).collect();
        keys.sort();
        Ok(keys)
    }
}

fn path(key: &BlobKey) -> Path {
    Path::from(key.as_str())
}

/// A missing bucket is a 404 too, and must not pass for an empty one.
fn is_missing_key(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { .. })
        && !error.to_string().contains("NoSuchBucket")
}

fn failed(error: object_store::Error) -> BlobError {
    // S3's XML about a bad signature echoes the request's headers, session token included.
    let text = error.to_string();
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
    let summary = text.split('<').next().unwrap_or_default();
    BlobError(format!("S3: {summary}{}", code.map_or("", |(code, _)| code)))
}

/// The SDK's credentials, whose chain keeps no cache of its own.
#[derive(Debug)]
struct SdkChain {
    chain: Option<SharedCredentialsProvider>,
    cached: Mutex<Option<(Arc<AwsCredential>, SystemTime)>>,
}

#[async_trait]
impl CredentialProvider for SdkChain {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        const MARGIN: Duration = Duration::from_secs(300);
        let (mut cached, now) = (self.cached.lock().await, SystemTime::now());
        if let Some((credential, expiry)) = &*cached
            && now + MARGIN < *expiry
        {
            return Ok(credential.clone());
        }
        let fail = |source| object_store::Error::Generic { store: "S3", source };
        let chain = self.chain.as_ref().ok_or_else(|| fail("no credentials are set".into()))?;
        let keys = chain.provide_credentials().await.map_err(|error| fail(error.into()))?;
        let credential = Arc::new(AwsCredential {
            key_id: keys.access_key_id().to_owned(),
            secret_key: keys.secret_access_key().to_owned(),
            token: keys.session_token().map(String::from),
        });
        *cached = Some((credential.clone(), keys.expiry().unwrap_or(now + 3 * MARGIN)));
        Ok(credential)
    }
}
