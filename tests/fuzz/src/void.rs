//! A store that keeps nothing, so that no input meets what an earlier one left.

use std::sync::Arc;

use async_trait::async_trait;
use tempfile::TempDir;
use xclaw_core::Clock;
use xclaw_core::db::Db;
use xclaw_core::ports::{Item, Key, Page, Query, Store, StoreError, Write};

struct Void;

#[async_trait]
impl Store for Void {
    async fn get(&self, _: &Key) -> Result<Option<Item>, StoreError> {
        Ok(None)
    }

    async fn query(&self, _: &Query) -> Result<Page, StoreError> {
        Ok(Page { items: Vec::new(), next: None })
    }

    async fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        Write::check_all(writes)
    }
}

pub(crate) fn db(clock: Arc<dyn Clock>) -> (Db, TempDir) {
    let folder = TempDir::new().unwrap();
    let blobs = xclaw_local::open(folder.path(), clock.clone()).unwrap().blobs;
    (Db::new(Arc::new(Void), blobs, clock), folder)
}
