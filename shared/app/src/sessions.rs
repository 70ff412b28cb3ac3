//! Finding a caller's sessions, and writing one out as Markdown.

use futures::{StreamExt, TryStreamExt, stream};
use minijinja::value::Serde;
use serde_json::json;
use xclaw_agent::activity;
use xclaw_core::db::{Db, DbError};
use xclaw_core::repo::sessions::{self, Session};
use xclaw_core::{OwnerId, Principal};

use crate::App;

/// A search reads every title, and the last messages of this many sessions.
const SESSIONS_SEARCHED: usize = 50;
const MESSAGES_SEARCHED: usize = 200;
const SESSIONS_A_READ: usize = 200;
pub(crate) const READS_AT_ONCE: usize = 16;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TranscriptError {
    #[error(transparent)]
    Db(#[from] DbError),
    #[error("the conversation cannot be laid out: {0}")]
    Layout(#[from] minijinja::Error),
}

pub(crate) struct Search<'a> {
    pub caller: &'a Principal,
    pub owner: Option<OwnerId>,
    /// Blank text matches every session.
    pub text: &'a str,
    pub after: Option<Session>,
    pub limit: usize,
}

impl Search<'_> {
    /// The matches, in the order of [`sessions::list`].
    pub(crate) async fn run(mut self, db: &Db) -> Result<Vec<Session>, DbError> {
        let text = self.text.trim().to_lowercase();
        let (mut found, mut seen) = (Vec::new(), 0);
        while found.len() < self.limit {
            let mut page =
                sessions::list(db, self.caller, self.after.as_ref(), SESSIONS_A_READ).await?;
            let is_last = page.len() < SESSIONS_A_READ;
            self.after = page.last().cloned();
            page.retain(|session| self.owner.as_ref().is_none_or(|owner| session.owner == *owner));
            let mut checks = Vec::new();
            for session in page {
                checks.push(matching(db, session, &text, seen < SESSIONS_SEARCHED));
                seen += 1;
            }
            let checked: Vec<_> =
                stream::iter(checks).buffered(READS_AT_ONCE).try_collect().await?;
            found.extend(checked.into_iter().flatten());
            if is_last {
                break;
            }
        }
        found.truncate(self.limit);
        Ok(found)
    }
}

async fn matching(
    db: &Db,
    session: Session,
    text: &str,
    in_messages: bool,
) -> Result<Option<Session>, DbError> {
    let holds = |written: &str| written.to_lowercase().contains(text);
    if holds(session.title.as_deref().unwrap_or_default()) {
        return Ok(Some(session));
    }
    if !in_messages {
        return Ok(None);
    }
    let last = sessions::messages(db, &session.owner, session.id, None, MESSAGES_SEARCHED).await?;
    Ok(last.iter().any(|message| holds(&message.content)).then_some(session))
}

impl App {
    /// All of `owner`'s sessions, in the order of [`sessions::list`].
    pub async fn sessions(&self, owner: &OwnerId) -> Result<Vec<Session>, DbError> {
        let (caller, owner) = (owner.principal(), Some(owner.clone()));
        Search { caller, owner, text: "", after: None, limit: usize::MAX }.run(self.db()).await
    }

    /// All of one of `owner`'s conversations as Markdown. `None` if it has never been opened.
    pub async fn transcript(
        &self,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<Option<String>, TranscriptError> {
        match activity::session(self.db(), owner, conversation).await? {
            Some(session) => self.transcript_of(&session).await.map(Some),
            None => Ok(None),
        }
    }

    pub(crate) async fn transcript_of(&self, session: &Session) -> Result<String, TranscriptError> {
        let zone = &self.settings().timezone;
        let all =
            sessions::messages(self.db(), &session.owner, session.id, None, usize::MAX).await?;
        let shown = all.iter().map(|message| {
            json!({
                "role": message.role,
                "unprompted": message.unprompted,
                "time": zone.to_datetime(message.created_at).strftime("%F %H:%M").to_string(),
                "content": message.content,
                "files": message.attachments.iter().map(|file| &file.name).collect::<Vec<_>>(),
            })
        });
        let values = json!({
            "title": session.title,
            "zone": zone.iana_name().unwrap_or("本地时间"),
            "messages": shown.collect::<Vec<_>>(),
        });
        let layout = include_str!("../templates/conversation.md.j2");
        Ok(minijinja::Environment::new().render_str(layout, Serde(values))?)
    }
}
