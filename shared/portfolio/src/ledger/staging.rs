//! Chunks that no batch refers to: not yet, or no longer.
//!
//! Such chunks always have a marker. Writing a chunk, publishing and sweeping each change the marker
//! on condition that nobody else has, so a batch is never published with a chunk swept away.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key, Query};

use super::records::{CHUNK_ROWS, Chunk, Row, Rows, Shelf};

const MARKERS: &str = "loose#";
/// Up to this many rows go in the batch's own record.
const INLINE_ROWS: usize = 20;
/// Time for a writer to publish, and for a reader to finish with a batch that was just undone.
const GRACE: SignedDuration = SignedDuration::from_mins(15);
const SWEPT_AT_A_TIME: usize = 10;

#[derive(Serialize, Deserialize)]
struct Marker {
    stage: u64,
    touched: Timestamp,
}

impl Record for Marker {}

impl Shelf<'_> {
    pub(super) fn stages(rows: usize) -> bool {
        rows > INLINE_ROWS
    }

    /// Puts `rows` where a header can refer to them, provided that it commits with `changes`.
    pub(super) async fn stage(
        &self,
        rows: Vec<Row>,
        changes: &mut Changes,
    ) -> Result<Rows, DbError> {
        let count = rows.len();
        if !Self::stages(count) {
            return Ok(Rows::Inline(rows));
        }
        let (stage, mut expect, mut rows) = (id::unique(), Expect::Absent, rows.into_iter());
        for index in 0..count.div_ceil(CHUNK_ROWS) {
            let chunk = Chunk(rows.by_ref().take(CHUNK_ROWS).collect());
            let mut step = Changes::default();
            step.put(self.chunk_key(stage, index), &chunk, Expect::Absent);
            self.mark(&mut step, stage, expect);
            expect = Expect::Revision(self.db.commit(step).await?);
        }
        changes.delete(self.marker_key(stage), expect);
        Ok(Rows::Staged { stage, count })
    }

    /// Leaves a stage's chunks to a later sweep.
    pub(super) fn mark(&self, changes: &mut Changes, stage: u64, expect: Expect) {
        let marker = Marker { stage, touched: self.db.clock().now() };
        changes.put(self.marker_key(stage), &marker, expect);
    }

    /// Deletes the chunks of abandoned and undone batches.
    pub(super) async fn sweep(&self) -> Result<(), DbError> {
        let now = self.db.clock().now();
        for marker in self.db.query::<Marker>(self.under(MARKERS)).await? {
            if now.duration_since(marker.value.touched) < GRACE {
                continue;
            }
            // A new revision shuts out the writer, if it is only slow.
            let mut claim = Changes::default();
            claim.replace(&marker);
            if self.db.try_commit(claim).await? {
                self.discard(marker.value.stage).await?;
            }
        }
        Ok(())
    }

    async fn discard(&self, stage: u64) -> Result<(), DbError> {
        let some = Query { limit: SWEPT_AT_A_TIME, ..self.under(Self::chunk_prefix(stage)) };
        loop {
            let chunks = self.db.query::<Chunk>(some.clone()).await?;
            let mut changes = Changes::default();
            for chunk in &chunks {
                changes.remove(chunk);
            }
            let done = chunks.len() < SWEPT_AT_A_TIME;
            if done {
                changes.delete(self.marker_key(stage), Expect::Anything);
            }
            // A conflict means that someone else is sweeping it too.
            if !self.db.try_commit(changes).await? || done {
                return Ok(());
            }
        }
    }

    fn marker_key(&self, stage: u64) -> Key {
        self.key(format!("{MARKERS}{stage:016x}"))
    }
}
