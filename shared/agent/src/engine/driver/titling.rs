//! A session's title, from its first message.

use xclaw_core::db::{Db, DbError, Stored};
use xclaw_core::repo::sessions::{self, Session};
use xclaw_core::text;

use super::Start;
use crate::turn::Input;

const TITLE_CHARS: usize = 30;

/// The turn's session, if it was opened ahead of its first message and has no title.
pub(super) async fn untitled(
    db: &Db,
    start: &Start<'_>,
) -> Result<Option<Stored<Session>>, DbError> {
    let Some(head) = start.head.as_ref().filter(|head| head.value.last_message == 0) else {
        return Ok(None);
    };
    let session = sessions::find(db, start.request.owner.principal(), head.value.session).await?;
    Ok(session.filter(|session| session.value.title.is_none()))
}

pub(super) fn title(input: &Input) -> Option<String> {
    let subject = match input {
        Input::Message(text)
        | Input::Command { said: text, .. }
        | Input::Note(text)
        | Input::Scheduled { heading: text, .. } => text,
        Input::Reset | Input::Compact => return None,
    };
    let (start, _) = text::split_at_char(subject.trim_start(), 2 * TITLE_CHARS);
    let words: Vec<_> = start
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|w| !w.is_empty())
        .collect();
    Some(text::abridge(&words.join(" "), TITLE_CHARS).into_owned())
}
