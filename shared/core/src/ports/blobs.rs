//! Storage for values too large for the store.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;

/// A path that means the same in S3 and on every file system: segments of lower-case ASCII
/// letters, digits, `-`, `_` and `.`, none of which starts or ends with a dot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlobKey(String);

impl BlobKey {
    /// Blobs in this folder are deleted some time after they are [`Self::EXPIRING_AFTER`] old.
    pub const EXPIRING: &str = "expiring";
    pub const EXPIRING_AFTER: Duration = Duration::from_secs(8 * 24 * 3600);

    pub fn new(path: impl Into<String>) -> Result<Self, BlobError> {
        let path = path.into();
        let is_segment = |segment: &str| {
            (1..=200).contains(&segment.len())
                && !segment.starts_with('.')
                && !segment.ends_with('.')
                && segment
                    .bytes()
                    .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.'))
        };
        if path.len() <= 1024 && path.split('/').all(is_segment) {
            Ok(Self(path))
        } else {
            Err(BlobError(format!("{path:?} is not a blob key")))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("blob storage failed: {0}")]
pub struct BlobError(pub String);

/// No key may also be the folder of another.
#[async_trait]
pub trait Blobs: Send + Sync {
    /// Replaces the blob durably and in one step.
    async fn put(&self, key: &BlobKey, content: Bytes) -> Result<(), BlobError>;

    async fn get(&self, key: &BlobKey) -> Result<Option<Bytes>, BlobError>;

    /// Deleting what is not there succeeds.
    async fn delete(&self, key: &BlobKey) -> Result<(), BlobError>;

    /// Every key below `folder`, at any depth, in order.
    async fn list(&self, folder: &BlobKey) -> Result<Vec<BlobKey>, BlobError>;
}
