//! The messages on their way to one recipient. They go in order, and are recorded part by part, so
//! a retry sends only what is missing. What cannot be sent is kept for the person's next message.

mod collecting;
mod sending;
mod tray;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, id};

pub use self::sending::Flushed;
use self::tray::{Parcel, Tray};
use crate::{Origin, Sender};

/// How long a letter is kept, and how long its id and that of a message count as seen.
pub(crate) const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
const FETCH_WORD: &str = "继续";

pub struct Outbox<'a> {
    db: &'a Db,
    owner: &'a OwnerId,
    lane: &'a str,
    sender: &'a dyn Sender,
}

/// One message to send, in Markdown.
#[derive(Clone, Debug)]
pub struct Letter {
    /// A letter whose id has been posted is not posted again.
    pub id: String,
    pub kind: Kind,
    pub text: String,
    /// Files of the outbox's owner.
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Reply,
    /// Of use only now: it is never kept, and leaves room in a quota for the reply.
    Interim,
    /// Nobody asked for it just now.
    Push,
}

impl Letter {
    /// The one answer to a message.
    pub fn reply(origin: &Origin, text: String, attachments: Vec<Attachment>) -> Self {
        Self { id: reply_id(origin), kind: Kind::Reply, text, attachments }
    }
}

/// What has become of a letter. A reason is for the operator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "why", rename_all = "snake_case")]
pub enum Delivery {
    Waiting,
    Delivered,
    /// Undelivered, and offered again at the person's next message.
    Kept(String),
    /// All or part of it will never be sent.
    Lost(String),
}

impl Record for Delivery {}

/// What is known of a message from the recipient.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Heard {
    /// How often work on it has begun, this time included.
    pub attempts: u32,
    /// Whether letters were being kept when it came.
    pub found_kept: bool,
}

impl Record for Heard {}

impl<'a> Outbox<'a> {
    /// The outbox of `owner`'s own chat, on `sender`'s platform.
    pub fn of_chat(db: &'a Db, owner: &'a OwnerId, sender: &'a dyn Sender) -> Self {
        Self { db, owner, lane: "", sender }
    }

    /// The outbox for what `owner` sends to the push target called `name`.
    pub fn of_target(
        db: &'a Db,
        owner: &'a OwnerId,
        name: &'a str,
        sender: &'a dyn Sender,
    ) -> Self {
        Self { db, owner, lane: name, sender }
    }

    /// Notes a message from the recipient. The first time, that opens a new window for replies and
    /// offers what was kept. `None` means that its reply has been posted.
    pub async fn hear(&self, origin: &Origin) -> Result<Option<Heard>, DbError> {
        let (key, reply) = (self.key("heard", &origin.id), reply_id(origin));
        loop {
            let (heard, reply, old) =
                tokio::try_join!(self.db.get::<Heard>(&key), self.delivery(&reply), self.tray(),)?;
            if reply.is_some() {
                return Ok(None);
            }
            let mut changes = Changes::default();
            let now = match &heard {
                Some(heard) => Heard { attempts: heard.value.attempts + 1, ..heard.value },
                None => {
                    let mut tray = old.as_ref().map(|old| old.value.clone()).unwrap_or_default();
                    let found_kept = tray.open(origin, self.replies().is_some());
                    changes.replace_until(self.tray_key(), &tray, old.as_ref(), self.expiry());
                    Heard { attempts: 1, found_kept }
                }
            };
            changes.replace_until(key.clone(), &now, heard.as_ref(), self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(Some(now));
            }
        }
    }

    /// Whether `text` only asks for the rest of what a quota held back.
    pub fn asks_for_the_rest(&self, heard: Heard, text: &str) -> bool {
        let word = text.trim_matches(|c: char| !c.is_alphanumeric());
        heard.found_kept && word == FETCH_WORD && self.replies().is_some()
    }

    /// Stores `letter` behind the others, unless it has been posted. [`Self::flush`] sends it.
    pub async fn post(&self, letter: &Letter) -> Result<(), DbError> {
        let parcel = Parcel::of(letter, &self.sender.dialect());
        loop {
            let (posted, old) = tokio::try_join!(self.delivery(&letter.id), self.tray())?;
            if posted.is_some() {
                return Ok(());
            }
            let mut changes = Changes::default();
            let state = if parcel.is_empty() { Delivery::Delivered } else { Delivery::Waiting };
            changes.put_until(
                self.key("letter", &letter.id),
                &state,
                Expect::Absent,
                self.expiry(),
            );
            let mut tray = old.as_ref().map(|old| old.value.clone()).unwrap_or_default();
            tray.owes_reply &= letter.kind != Kind::Reply;
            if let Some(oldest) = tray.add(parcel.clone()) {
                tracing::warn!(
                    "too many letters are kept for one recipient; the oldest is dropped"
                );
                self.mark(&mut changes, &oldest, &Delivery::Lost("too many were kept".into()));
            }
            if letter.kind == Kind::Reply && self.replies().is_some() {
                tray.offer_pushes();
            }
            changes.replace_until(self.tray_key(), &tray, old.as_ref(), self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(());
            }
        }
    }

    /// `None` for a letter that was never posted, or long ago.
    pub async fn delivery(&self, letter: &str) -> Result<Option<Delivery>, DbError> {
        Ok(self.db.get(&self.key("letter", letter)).await?.map(|stored| stored.value))
    }

    /// Applies `change` to the tray as it is now. When that gives `None`, nothing is written.
    async fn update<T>(
        &self,
        change: impl Fn(&mut Tray, &mut Changes) -> Option<T>,
    ) -> Result<Option<T>, DbError> {
        loop {
            let old = self.tray().await?;
            let mut tray = old.as_ref().map(|old| old.value.clone()).unwrap_or_default();
            let mut changes = Changes::default();
            let Some(outcome) = change(&mut tray, &mut changes) else { return Ok(None) };
            changes.replace_until(self.tray_key(), &tray, old.as_ref(), self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(Some(outcome));
            }
        }
    }

    fn mark(&self, changes: &mut Changes, letter: &str, state: &Delivery) {
        changes.put_until(self.key("letter", letter), state, Expect::Anything, self.expiry());
    }

    fn replies(&self) -> Option<u32> {
        self.sender.limits(self.owner.principal().is_group()).replies
    }

    async fn tray(&self) -> Result<Option<Stored<Tray>>, DbError> {
        self.db.get(&self.tray_key()).await
    }

    fn tray_key(&self) -> Key {
        self.key("tray", "")
    }

    fn key(&self, kind: &str, name: &str) -> Key {
        Key::new(self.owner.outbox(), format!("{kind}#{}", id::digest(&[self.lane, name])))
    }

    fn expiry(&self) -> Timestamp {
        self.db.clock().after(KEPT)
    }
}

fn reply_id(origin: &Origin) -> String {
    id::digest(&["reply", &origin.id])
}
