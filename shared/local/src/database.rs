//! The file's two connections: one that reads in place, and one on the writer's thread.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, ErrorCode};
use xclaw_core::ports::StoreError;

use crate::sweep::Sweeper;
use crate::writer::Writer;
use crate::{OpenError, schema};

pub(crate) struct Database {
    // Dropped first, so that the writer is the last to close and folds the log into the file.
    reader: Mutex<Connection>,
    writer: Writer,
}

impl Database {
    pub(crate) fn open(path: &Path, sweeper: Sweeper) -> Result<Self, OpenError> {
        let writer = Writer::start(schema::writer(path)?, sweeper)
            .map_err(|error| OpenError::unusable(path, error))?;
        Ok(Self { reader: Mutex::new(schema::reader(path)?), writer })
    }

    /// Runs on the caller's thread: a read takes less time than handing it to another would, and
    /// never waits for a commit.
    pub(crate) async fn read<T>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        // Nothing below yields, so a loop of reads would otherwise starve other tasks.
        tokio::task::coop::consume_budget().await;
        read(&self.reader.lock().unwrap_or_else(PoisonError::into_inner)).map_err(failure)
    }

    /// Returns once the changes are durable. They are undone if `write` fails.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Connection) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.writer.run(write).await
    }
}

pub(crate) fn failure(error: rusqlite::Error) -> StoreError {
    let why = format!("SQLite: {error}");
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
            StoreError::Busy(why)
        }
        _ => StoreError::Failed(why),
    }
}
