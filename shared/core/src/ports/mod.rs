//! The traits behind which local and cloud deployments differ.

mod blobs;
mod queue;
mod scheduler;
mod store;

use std::sync::Arc;

pub use blobs::{BlobError, BlobKey, Blobs};
pub use queue::{Depth, Outgoing, Queue, QueueError, Receipt, Received};
pub use scheduler::{Firing, Function, Schedule, Scheduler, SchedulerError, Timing};
pub use store::{Change, Expect, Item, Key, Page, Query, Revision, Store, StoreError, Write};

/// One adapter for each port.
#[derive(Clone)]
pub struct Ports {
    pub store: Arc<dyn Store>,
    pub queue: Arc<dyn Queue>,
    /// For what needs no model, so that pushes and chats never wait for each other.
    pub pushes: Arc<dyn Queue>,
    pub scheduler: Arc<dyn Scheduler>,
    pub blobs: Arc<dyn Blobs>,
}
