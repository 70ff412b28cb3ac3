//! `/api/sessions`: the caller's conversations.

use axum::Json;
use axum::extract::State;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::activity;
use xclaw_core::db::{DbError, Stored};
use xclaw_core::repo::sessions::{self, SessionId};
use xclaw_core::text;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};
use crate::sessions::{READS_AT_ONCE, Search};

const SESSIONS_A_PAGE: usize = 50;
pub(super) const LARGEST_PAGE: usize = 5000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// Keeps only this owner's sessions.
    chat_id: Option<String>,
    /// Text to find, in any case: in every title, and in the last 200 messages of the first 50 sessions.
    q: Option<String>,
    /// How many to return: 50 by default, and never more than 5,000.
    limit: Option<usize>,
    /// The id of the last session of the page before.
    before: Option<u64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Opener {
    /// The session's owner. The default is `web_default`.
    chat_id: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewSession {
    /// Without one, the first message gives the title.
    title: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Session {
    id: u64,
    channel: String,
    /// The `chat_id` of `/api/chat`.
    external_chat_id: String,
    chat_type: &'static str,
    conversation: String,
    title: Option<String>,
    pinned: bool,
    /// `YYYY-MM-DD HH:MM:SS` in UTC.
    created_at: String,
    /// The time of the newest message, likewise.
    updated_at: String,
    /// A scheduled result or a push has arrived since it was marked read.
    unread: bool,
}

impl Session {
    async fn of(api: &Api, session: sessions::Session) -> Result<Self, DbError> {
        let activity = activity::of(api.app.db(), &session).await?;
        Ok(Self {
            id: session.id.0,
            channel: session.owner.principal().channel().to_owned(),
            external_chat_id: api.app.settings().web.chat_id(&session.owner),
            chat_type: "private",
            conversation: session.conversation,
            title: session.title,
            pinned: session.pinned,
            created_at: utc(session.created_at),
            updated_at: utc(activity.updated_at),
            unread: activity.unread,
        })
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionChange {
    /// Empty text removes the title.
    title: Option<String>,
    pinned: Option<bool>,
    /// Only `false`, which marks it read.
    unread: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Done {
    pub ok: bool,
}

/// List your sessions, pinned ones first and then the newest first
#[utoipa::path(
    get,
    path = "/api/sessions",
    tag = "sessions",
    params(Listing),
    responses((status = 200, body = Vec<Session>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(listing): Params<Listing>,
) -> Result<Json<Vec<Session>>, ApiError> {
    let after = match listing.before {
        Some(id) => Some(own(&api, &caller, SessionId(id)).await?.value),
        None => None,
    };
    let owner = listing.chat_id.map(|id| caller.owner(Some(&id), "query")).transpose()?;
    let limit = listing.limit.unwrap_or(SESSIONS_A_PAGE).min(LARGEST_PAGE);
    let text = listing.q.as_deref().unwrap_or_default();
    let found =
        Search { caller: &caller.principal, owner, text, after, limit }.run(api.app.db()).await?;
    let shown: Vec<_> = found.into_iter().map(|session| Session::of(&api, session)).collect();
    Ok(Json(stream::iter(shown).buffered(READS_AT_ONCE).try_collect().await?))
}

/// Open an empty session, whose id works as a chat request's `conversation`
#[utoipa::path(
    post,
    path = "/api/sessions",
    tag = "sessions",
    params(Opener),
    request_body = NewSession,
    responses((status = 200, body = Session), (status = "default", body = Problem)),
)]
pub(super) async fn create(
    State(api): State<Api>,
    caller: Caller,
    Params(opener): Params<Opener>,
    JsonBody(new): JsonBody<NewSession>,
) -> Result<Json<Session>, ApiError> {
    let owner = caller.owner(opener.chat_id.as_deref(), "query")?;
    let title = checked_title(new.title.as_deref().unwrap_or_default())?;
    caller.spend(&api).await?;
    let session = activity::open(api.app.db(), &owner, title).await?;
    Ok(Json(Session::of(&api, session).await?))
}

/// Rename or pin a session, or mark it read
#[utoipa::path(
    patch,
    path = "/api/sessions/{id}",
    tag = "sessions",
    params(("id" = i64, Path)),
    request_body = SessionChange,
    responses((status = 200, body = Session), (status = "default", body = Problem)),
)]
pub(super) async fn update(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<i64>,
    JsonBody(change): JsonBody<SessionChange>,
) -> Result<Json<Session>, ApiError> {
    let title = change.title.as_deref().map(checked_title).transpose()?;
    if change.unread == Some(true) {
        let why = "unread can only be set to false";
        return Err(ApiError::invalid("value_error", &["body", "unread"], why));
    }
    let (db, mut to_mark) = (api.app.db(), change.unread.is_some());
    loop {
        let mut session = own(&api, &caller, session_id(id)).await?;
        let saved = if to_mark {
            activity::mark_read(db, &session).await
        } else {
            session.value.title = title.clone().unwrap_or(session.value.title.take());
            session.value.pinned = change.pinned.unwrap_or(session.value.pinned);
            sessions::save(db, &session).await
        };
        match saved {
            Ok(()) if to_mark && (title.is_some() || change.pinned.is_some()) => to_mark = false,
            Ok(()) => return Ok(Json(Session::of(&api, session.value).await?)),
            Err(error) if error.is_conflict() => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// Delete a session with its messages and context
#[utoipa::path(
    delete,
    path = "/api/sessions/{id}",
    tag = "sessions",
    params(("id" = i64, Path)),
    responses((status = 200, body = Done), (status = "default", body = Problem)),
)]
pub(super) async fn delete(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<i64>,
) -> Result<Json<Done>, ApiError> {
    match api.app.0.engine.delete_session(&caller.principal, session_id(id)).await? {
        true => Ok(Json(Done { ok: true })),
        false => Err(ApiError::not_found("session")),
    }
}

/// Blank text is no title.
fn checked_title(title: &str) -> Result<Option<String>, ApiError> {
    let title = title.trim();
    text::check_name(title).map_err(|why| {
        ApiError::invalid("value_error", &["body", "title"], format!("title {why}"))
    })?;
    Ok((!title.is_empty()).then(|| title.to_owned()))
}

pub(super) async fn own(
    api: &Api,
    caller: &Caller,
    id: SessionId,
) -> Result<Stored<sessions::Session>, ApiError> {
    sessions::find(&api.app.0.db, &caller.principal, id)
        .await?
        .ok_or_else(|| ApiError::not_found("session"))
}

/// A negative id is a valid integer that names no session.
pub(super) fn session_id(id: i64) -> SessionId {
    SessionId(id.try_into().unwrap_or(u64::MAX))
}

/// The Python XClaw's spelling, which its clients parse.
pub(super) fn utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
