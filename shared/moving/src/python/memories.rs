//! A chat's memories and its `AGENTS.md`.

use xclaw_core::db::Changes;
use xclaw_core::text::abridge;
use xclaw_memory::{Book, NewMemory};

use super::source::Row;
use super::{Added, Chat, ImportError};

impl Chat<'_> {
    pub(super) async fn memories(
        &self,
        rows: &[Row],
        added: &mut Added,
    ) -> Result<(), ImportError> {
        if rows.is_empty() {
            return Ok(());
        }
        let (kept, archived): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| matches!(row.text("is_archived"), "" | "0"));
        let memory = |row: &&Row| NewMemory {
            content: row.text("content").into(),
            category: row.filled("category").map(String::from),
            confidence: (row.text("confidence").parse().ok())
                .map_or(NewMemory::CONFIDENCE, |it: f64| it.clamp(0.0, 1.0)),
            at: self.time_of(row, "created_at"),
        };
        let add = self.once("memories", async |progress| {
            let (mut book, mut count) = (Book::load(self.db, &self.home).await?, 0);
            for (outcome, row) in book.add_all(kept.iter().map(memory)).into_iter().zip(&kept) {
                match outcome {
                    Ok(added) => count += usize::from(!added.merged),
                    Err(why) => {
                        let start = abridge(row.text("content"), 40);
                        progress.doubts.push(format!("memory \"{start}\" was not imported: {why}"));
                    }
                }
            }
            if !archived.is_empty() {
                progress.doubts.push(format!("archived memories left out: {}", archived.len()));
            }
            Ok((book.into_changes(self.db).await?, count))
        });
        added.memories += add.await?;
        Ok(())
    }

    /// Notes that the owner has here already stay, and come last as the newer ones.
    pub(super) async fn notes(&self, notes: &str, added: &mut Added) -> Result<(), ImportError> {
        if notes.trim().is_empty() {
            return Ok(());
        }
        let add = self.once("notes", async |progress| {
            let mut book = Book::load(self.db, &self.home).await?;
            let all = match book.notes() {
                here if here.contains(notes.trim()) => return Ok(<_>::default()),
                "" => notes.to_owned(),
                here => format!("{}\n\n{here}", notes.trim_end()),
            };
            if let Err(why) = book.set_notes(&all) {
                let id = self.row.text("id");
                progress.doubts.push(format!("groups/{id}/AGENTS.md was not imported: {why}"));
                return Ok((Changes::default(), 0));
            }
            Ok((book.into_changes(self.db).await?, 1))
        });
        added.notes += add.await?;
        Ok(())
    }
}
