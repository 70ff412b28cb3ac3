//! Reclaiming the space of what has expired. Reads hide it already, so there is no hurry.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use xclaw_core::Clock;

use crate::blobs::FolderBlobs;

/// Keeps the sweep away from start-up and from short commands.
const FIRST_AFTER: Duration = Duration::from_secs(60);
const EVERY: Duration = Duration::from_secs(3600);
/// Rows per step, so that writes get their turn in between.
const STEP: u16 = 500;

pub(crate) struct Sweeper {
    blobs: FolderBlobs,
    clock: Arc<dyn Clock>,
    due: Timestamp,
}

impl Sweeper {
    pub(crate) fn new(blobs: FolderBlobs, clock: Arc<dyn Clock>) -> Self {
        Self { due: clock.after(FIRST_AFTER), blobs, clock }
    }

    /// How long an idle writer may sleep before the next step.
    pub(crate) fn pause(&self) -> Duration {
        let left = Duration::try_from(self.due.duration_since(self.clock.now()));
        // Other processes need a moment to take the lock between steps.
        left.unwrap_or_default().max(Duration::from_millis(20))
    }

    /// Does a little of the sweep, if one is due.
    pub(crate) fn step(&mut self, connection: &Connection) {
        let now = self.clock.now();
        if now < self.due {
            return;
        }
        match delete_rows(connection, now.as_second()) {
            Ok(Rows::MoreLeft) => return,
            Ok(Rows::Done) => {}
            Err(error) => tracing::warn!(%error, "cannot delete expired rows"),
        }
        self.due = self.clock.after(EVERY);
        let blobs = self.blobs.clone();
        let sweep = move || {
            if let Err(error) = blobs.sweep() {
                tracing::warn!(%error, "cannot delete expired blobs");
            }
        };
        if let Err(error) = std::thread::Builder::new().name("blob-sweep".into()).spawn(sweep) {
            tracing::warn!(%error, "cannot start deleting expired blobs");
        }
    }
}

enum Rows {
    MoreLeft,
    Done,
}

fn delete_rows(connection: &Connection, now: i64) -> rusqlite::Result<Rows> {
    let items =
        "DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE expires <= ?1 LIMIT ?2)";
    if connection.execute(items, (now, STEP))? == usize::from(STEP) {
        return Ok(Rows::MoreLeft);
    }
    connection.execute("DELETE FROM recent_sends WHERE expires <= ?1", [now])?;
    Ok(Rows::Done)
}
