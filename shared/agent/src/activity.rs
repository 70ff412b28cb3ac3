//! What is going on in a session: opening an empty one, its news, and its turn under way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, Db, DbError, Record, Stored};
use xclaw_core::ports::{Expect, Key};
use xclaw_core::repo::owners;
use xclaw_core::repo::sessions::{self, Session, SessionId};
use xclaw_core::{OwnerId, id};

use crate::turn::{Head, Shelf, TurnId};

pub struct Activity {
    /// The time of the newest message, or else of the session's opening.
    pub updated_at: Timestamp,
    /// A schedule or a push has brought a message since [`mark_read`].
    pub unread: bool,
}

/// It is kept out of the head, where writing it would cost a running turn its lease.
#[derive(Serialize, Deserialize)]
struct ReadMark {
    up_to: u64,
}

impl Record for ReadMark {}

/// Opens a conversation with no messages. Without a title, it takes one from its first.
pub async fn open(db: &Db, owner: &OwnerId, title: Option<String>) -> Result<Session, DbError> {
    loop {
        let now = db.clock().now();
        let session = Session {
            id: SessionId::at(now),
            owner: owner.clone(),
            conversation: format!("session-{:016x}", id::unique()),
            title: title.clone(),
            pinned: false,
            created_at: now,
        };
        let mut changes = Changes::default();
        sessions::insert(&mut changes, &session);
        owners::register(&mut changes, owner);
        let head = Head::new(session.id);
        changes.put(Head::key(owner, &session.conversation), &head, Expect::Absent);
        if db.try_commit(changes).await? {
            return Ok(session);
        }
    }
}

/// The session of one of `owner`'s conversations, once it has been opened.
pub async fn session(
    db: &Db,
    owner: &OwnerId,
    conversation: &str,
) -> Result<Option<Session>, DbError> {
    let Some(head) = Head::load(db, owner, conversation).await? else { return Ok(None) };
    Ok(sessions::find(db, owner.principal(), head.value.session).await?.map(|found| found.value))
}

pub async fn of(db: &Db, session: &Session) -> Result<Activity, DbError> {
    let head = head(db, session).await?;
    let unread = match head.as_ref().and_then(|head| head.last_unprompted) {
        Some(news) => {
            let mark = db.get::<ReadMark>(&mark_key(session)).await?;
            mark.is_none_or(|mark| mark.value.up_to < news)
        }
        None => false,
    };
    let updated_at = head.and_then(|head| head.updated_at).unwrap_or(session.created_at);
    Ok(Activity { updated_at, unread })
}

/// Conflicts if the session was changed or deleted since it was read, so no mark outlives one.
pub async fn mark_read(db: &Db, session: &Stored<Session>) -> Result<(), DbError> {
    let news = head(db, &session.value).await?.and_then(|head| head.last_unprompted);
    let Some(up_to) = news else { return Ok(()) };
    let mut changes = Changes::default();
    changes.replace(session).put(mark_key(&session.value), &ReadMark { up_to }, Expect::Anything);
    db.commit(changes).await.map(drop)
}

/// The turn that runs in the session, or else the first that waits for it.
pub async fn current_turn(db: &Db, session: &Session) -> Result<Option<TurnId>, DbError> {
    // In this order, a turn that leaves the line between the two reads is seen by the second.
    let waiting = Shelf::first_in_line(db, &session.owner, &session.conversation).await?;
    Ok(head(db, session).await?.and_then(|head| head.claim.map(|claim| claim.turn).or(waiting)))
}

/// A deletion that was cut short leaves a session whose conversation's name may be in use again.
async fn head(db: &Db, session: &Session) -> Result<Option<Head>, DbError> {
    let head = Head::load(db, &session.owner, &session.conversation).await?;
    Ok(head.map(|head| head.value).filter(|head| head.session == session.id))
}

fn mark_key(session: &Session) -> Key {
    Key::new(sessions::partition(&session.owner, session.id), "read")
}
