//! Conversations as their owner sees them: a list of sessions, each with its messages.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::Attachment;
use crate::db::{Changes, Db, DbError, Record, Stored};
use crate::ports::{Expect, Key, Query};
use crate::{OwnerId, Principal, id};

/// An integer below 2^53, so that JavaScript reads it exactly. Later sessions have larger ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionId(pub u64);

impl SessionId {
    /// 2026-01-01. Forty-one bits of milliseconds last until 2095.
    const EPOCH_MS: i64 = 1_767_225_600_000;

    /// A new id. The rare clash with another of the same caller's makes its transaction conflict.
    pub fn at(now: Timestamp) -> Self {
        let elapsed = (now.as_millisecond() - Self::EPOCH_MS).clamp(0, (1 << 41) - 1);
        Self(elapsed.unsigned_abs() << 12 | id::unique() & 0xfff)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub owner: OwnerId,
    /// The conversation's name among its owner's.
    pub conversation: String,
    pub title: Option<String>,
    pub pinned: bool,
    pub created_at: Timestamp,
}

impl Record for Session {}

impl Session {
    fn key(&self) -> Key {
        session_key(self.owner.principal(), self.id, self.pinned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
}

/// One message of the history that people read. The model's context is kept apart from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// Its place in the conversation, from 1.
    pub id: u64,
    pub role: Role,
    pub content: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// A schedule or an alert brought it, and no message of the owner's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unprompted: bool,
    pub turn: String,
    pub created_at: Timestamp,
}

impl Record for Message {}

/// Adds a session, and its owner to the directory. The transaction conflicts if the id is taken.
pub fn create(
    changes: &mut Changes,
    owner: &OwnerId,
    conversation: &str,
    title: Option<String>,
    now: Timestamp,
) -> SessionId {
    let session = Session {
        id: SessionId::at(now),
        owner: owner.clone(),
        conversation: conversation.to_owned(),
        title,
        pinned: false,
        created_at: now,
    };
    insert(changes, &session);
    super::owners::register(changes, owner);
    session.id
}

/// Adds a session that was held elsewhere. The caller registers its owner.
pub fn insert(changes: &mut Changes, session: &Session) {
    changes.put(session.key(), session, Expect::Absent);
}

/// One of the caller's own sessions. Anyone else's is simply not there.
pub async fn find(
    db: &Db,
    caller: &Principal,
    id: SessionId,
) -> Result<Option<Stored<Session>>, DbError> {
    let keys = [false, true].map(|pinned| session_key(caller, id, pinned));
    let (plain, pinned) = tokio::try_join!(db.get(&keys[0]), db.get(&keys[1]))?;
    Ok(plain.or(pinned))
}

/// The caller's sessions that follow `after`: pinned ones first, then the newest first.
pub async fn list(
    db: &Db,
    caller: &Principal,
    after: Option<&Session>,
    limit: usize,
) -> Result<Vec<Session>, DbError> {
    let after = after.map(|session| session.key().sort);
    let query = Query { after, descending: true, limit, ..Query::new(index(caller), "") };
    Ok(db.query(query).await?.into_iter().map(|stored| stored.value).collect())
}

/// Saves a changed title or pin. It conflicts if the session was changed since it was read.
pub async fn save(db: &Db, session: &Stored<Session>) -> Result<(), DbError> {
    let mut changes = Changes::default();
    let key = session.value.key();
    if key == *session.key() {
        changes.replace(session);
    } else {
        changes.remove(session).put(key, &session.value, Expect::Absent);
    }
    db.commit(changes).await.map(drop)
}

/// The partition with everything said in one session.
pub fn partition(owner: &OwnerId, session: SessionId) -> String {
    format!("session#{}#{}", owner.key(), session.0)
}

pub fn append(changes: &mut Changes, owner: &OwnerId, session: SessionId, message: &Message) {
    let key = Key::new(partition(owner, session), message_sort(message.id));
    changes.put(key, message, Expect::Absent);
}

/// The last `limit` messages with an id below `before`, oldest first.
pub async fn messages(
    db: &Db,
    owner: &OwnerId,
    session: SessionId,
    before: Option<u64>,
    limit: usize,
) -> Result<Vec<Message>, DbError> {
    let all = Query::new(partition(owner, session), "message#");
    let query = Query { after: before.map(message_sort), descending: true, limit, ..all };
    Ok(db.query(query).await?.into_iter().rev().map(|stored| stored.value).collect())
}

fn index(caller: &Principal) -> String {
    format!("sessions#{}", caller.key())
}

fn session_key(caller: &Principal, id: SessionId, pinned: bool) -> Key {
    Key::new(index(caller), format!("{}#{:020}", u8::from(pinned), id.0))
}

fn message_sort(id: u64) -> String {
    format!("message#{id:020}")
}
