//! `/api/sessions`: the caller's conversations and their messages.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use xclaw_core::db::Stored;
use xclaw_core::repo::files::Attachment;
use xclaw_core::repo::sessions::{self, Role, SessionId};
use xclaw_core::text;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};

const SESSIONS_A_PAGE: usize = 50;
const LARGEST_PAGE: usize = 5000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many to return: 50 by default, and never more than 5,000.
    limit: Option<usize>,
    /// The id of the last session, or the first message, of the page before.
    before: Option<u64>,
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
}

impl Session {
    fn of(api: &Api, session: sessions::Session) -> Self {
        Self {
            id: session.id.0,
            channel: session.owner.principal().channel().to_owned(),
            external_chat_id: api.app.settings().web.chat_id(&session.owner),
            chat_type: "private",
            conversation: session.conversation,
            title: session.title,
            pinned: session.pinned,
            created_at: utc(session.created_at),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Message {
    id: u64,
    /// `user` or `assistant`.
    #[schema(value_type = String)]
    role: Role,
    content: String,
    /// `{id, name, title, media_type}` of each file, for `/api/files/{id}`. Absent when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    attachments: Vec<Attachment>,
    sender_name: Option<String>,
    turn_id: String,
    /// `YYYY-MM-DD HH:MM:SS` in UTC.
    created_at: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionChange {
    /// Empty text removes the title.
    title: Option<String>,
    pinned: Option<bool>,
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
    params(Paging),
    responses((status = 200, body = Vec<Session>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(paging): Params<Paging>,
) -> Result<Json<Vec<Session>>, ApiError> {
    let after = match paging.before {
        Some(id) => Some(own(&api, &caller, SessionId(id)).await?.value),
        None => None,
    };
    let limit = paging.limit.unwrap_or(SESSIONS_A_PAGE).min(LARGEST_PAGE);
    let page = sessions::list(&api.app.0.db, &caller.principal, after.as_ref(), limit).await?;
    Ok(Json(page.into_iter().map(|session| Session::of(&api, session)).collect()))
}

/// Read a session's last messages, oldest first
#[utoipa::path(
    get,
    path = "/api/sessions/{id}/messages",
    tag = "sessions",
    params(("id" = i64, Path), Paging),
    responses((status = 200, body = Vec<Message>, description = "Empty for an unknown id"), (status = "default", body = Problem)),
)]
pub(super) async fn messages(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<i64>,
    Params(paging): Params<Paging>,
) -> Result<Json<Vec<Message>>, ApiError> {
    let (db, id) = (&api.app.0.db, session_id(id));
    let Some(session) = sessions::find(db, &caller.principal, id).await? else {
        return Ok(Json(Vec::new()));
    };
    let limit =
        paging.limit.unwrap_or(api.app.settings().web.max_history_messages).min(LARGEST_PAGE);
    let page = sessions::messages(db, &session.value.owner, id, paging.before, limit).await?;
    let shown = page.into_iter().map(|message| Message {
        id: message.id,
        role: message.role,
        content: message.content,
        attachments: message.attachments,
        sender_name: None,
        turn_id: message.turn,
        created_at: utc(message.created_at),
    });
    Ok(Json(shown.collect()))
}

/// Rename or pin a session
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
    let title = change.title.as_deref().map(str::trim);
    text::check_name(title.unwrap_or_default()).map_err(|why| {
        ApiError::invalid("value_error", &["body", "title"], format!("title {why}"))
    })?;
    loop {
        let mut session = own(&api, &caller, session_id(id)).await?;
        if let Some(title) = title {
            session.value.title = (!title.is_empty()).then(|| title.to_owned());
        }
        session.value.pinned = change.pinned.unwrap_or(session.value.pinned);
        match sessions::save(&api.app.0.db, &session).await {
            Ok(()) => return Ok(Json(Session::of(&api, session.value))),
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

async fn own(
    api: &Api,
    caller: &Caller,
    id: SessionId,
) -> Result<Stored<sessions::Session>, ApiError> {
    sessions::find(&api.app.0.db, &caller.principal, id)
        .await?
        .ok_or_else(|| ApiError::not_found("session"))
}

/// A negative id is a valid integer that names no session.
fn session_id(id: i64) -> SessionId {
    SessionId(id.try_into().unwrap_or(u64::MAX))
}

/// The Python XClaw's spelling, which its clients parse.
pub(super) fn utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
