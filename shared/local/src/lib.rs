//! The ports on one SQLite file and a folder. Several processes may use them at once.

mod blobs;
mod database;
mod log_files;
mod private;
mod queue;
mod scheduler;
mod schema;
mod store;
mod sweep;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use xclaw_core::Clock;
use xclaw_core::db::Db;
use xclaw_core::ports::Ports;

use crate::blobs::FolderBlobs;
use crate::database::Database;
pub use crate::log_files::LogFiles;
use crate::queue::SqliteQueue;
use crate::scheduler::StoredScheduler;
use crate::store::SqliteStore;
use crate::sweep::Sweeper;

/// The Python XClaw's `xclaw.db` may lie in the same folder, and is not ours to touch.
const FILE: &str = "store.sqlite3";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot open {}: {why}; check `data_dir`", path.display())]
    Unusable { path: PathBuf, why: String },
    #[error("{} was written by a newer XClaw; upgrade to open it", path.display())]
    Newer { path: PathBuf },
}

impl OpenError {
    fn unusable(path: &Path, why: impl ToString) -> Self {
        Self::Unusable { path: path.to_owned(), why: why.to_string() }
    }
}

/// Opens the data in `data_dir`, creating what is missing. The file closes with the last port.
pub fn open(data_dir: &Path, clock: Arc<dyn Clock>) -> Result<Ports, OpenError> {
    private::create_folder(data_dir).map_err(|error| OpenError::unusable(data_dir, error))?;
    let blobs = FolderBlobs::new(data_dir.join("blobs"), clock.clone());
    let sweeper = Sweeper::new(blobs.clone(), clock.clone());
    let database = Arc::new(Database::open(&data_dir.join(FILE), sweeper)?);
    let (store, blobs) =
        (Arc::new(SqliteStore::new(database.clone(), clock.clone())), Arc::new(blobs));
    Ok(Ports {
        queue: Arc::new(SqliteQueue::new(database.clone(), clock.clone(), "turns")),
        pushes: Arc::new(SqliteQueue::new(database, clock.clone(), "pushes")),
        scheduler: Arc::new(StoredScheduler {
            db: Db::new(store.clone(), blobs.clone(), clock),
            store: store.clone(),
        }),
        store,
        blobs,
    })
}
