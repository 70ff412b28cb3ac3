//! The traits behind which local and cloud deployments differ.

mod blobs;
mod queue;
mod store;

use std::sync::Arc;

pub use blobs::{BlobError, BlobKey, Blobs};
pub use queue::{Depth, Outgoing, Queue, QueueError, Receipt, Received};
pub use store::{Change, Expect, Item, Key, Page, Query, Revision, Store, StoreError, Write};

/// One adapter for each port.
#[derive(Clone)]
pub struct Ports {
    pub store: Arc<dyn Store>,
    pub queue: Arc<dyn Queue>,
    pub blobs: Arc<dyn Blobs>,
}
