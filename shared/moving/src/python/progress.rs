//! What has been imported of a chat. Each part lands in one transaction with its entry here, so it
//! is imported once, whatever its owner does with it afterwards.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::id;
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::sessions::SessionId;

use super::{Chat, ImportError};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// A hash of the chat's rows at the first run.
    content: String,
    done: BTreeSet<String>,
    /// The conversation's session, and how many messages it has room for.
    pub history: Option<(SessionId, usize)>,
    /// Kept, so that a run that is cut short loses none.
    pub doubts: Vec<String>,
}

impl Record for Progress {}

impl Chat<'_> {
    /// Returns whether `content` differs from what the first run saw.
    pub(super) async fn begin(&self, content: &impl Serialize) -> Result<bool, DbError> {
        let content = id::digest(&[&serde_json::to_string(content).unwrap_or_default()]);
        if let Some(earlier) = self.db.get::<Progress>(&self.key()).await? {
            return Ok(earlier.value.content != content);
        }
        let mut changes = Changes::default();
        changes.put(self.key(), &Progress { content, ..Progress::default() }, Expect::Absent);
        self.db.try_commit(changes).await.map(|_| false)
    }

    pub(super) async fn progress(&self) -> Result<Progress, DbError> {
        Ok(self.db.get(&self.key()).await?.map(|stored| stored.value).unwrap_or_default())
    }

    /// Commits what `plan` gives, unless `part` is done, and returns the count that it gives too.
    pub(super) async fn once(
        &self,
        part: &str,
        plan: impl AsyncFn(&mut Progress) -> Result<(Changes, usize), ImportError>,
    ) -> Result<usize, ImportError> {
        // The record is gone if the owner has just deleted their data.
        while let Some(mut progress) = self.db.get::<Progress>(&self.key()).await? {
            if !progress.value.done.insert(part.into()) {
                break;
            }
            let (mut changes, count) = plan(&mut progress.value).await?;
            changes.replace(&progress);
            if self.db.try_commit(changes).await? {
                return Ok(count);
            }
        }
        Ok(0)
    }

    /// The time tells this chat from one of the same name in another Python XClaw's folder.
    fn key(&self) -> Key {
        let chat = ["channel", "external_chat_id", "created_at"].map(|name| self.row.text(name));
        Key::new(self.owner.partition(), format!("imported#{}", id::digest(&chat)))
    }
}
