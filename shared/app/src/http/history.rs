//! `/api/sessions/{id}/…`: what has been said in a session, and the turn under way in it.

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::activity;
use xclaw_core::repo::files::Attachment;
use xclaw_core::repo::sessions::{self, Role};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{Params, Segment};
use super::sessions::{LARGEST_PAGE, own, session_id, utc};
use crate::TranscriptError;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// How many to return: `max_history_messages` by default, and never more than 5,000.
    limit: Option<usize>,
    /// The id of the first message of the page before.
    before: Option<u64>,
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
    /// A schedule or a push brought it, and no message of yours.
    unprompted: bool,
    /// `YYYY-MM-DD HH:MM:SS` in UTC.
    created_at: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct CurrentTurn {
    /// For `/api/turns/{id}`. Null when no turn is queued or running.
    turn_id: Option<String>,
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
        unprompted: message.unprompted,
        created_at: utc(message.created_at),
    });
    Ok(Json(shown.collect()))
}

/// Find the turn that is running or queued in a session
#[utoipa::path(
    get,
    path = "/api/sessions/{id}/turn",
    tag = "sessions",
    params(("id" = i64, Path)),
    responses((status = 200, body = CurrentTurn), (status = "default", body = Problem)),
)]
pub(super) async fn current_turn(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<i64>,
) -> Result<Json<CurrentTurn>, ApiError> {
    let session = own(&api, &caller, session_id(id)).await?;
    let turn = activity::current_turn(api.app.db(), &session.value).await?;
    Ok(Json(CurrentTurn { turn_id: turn.map(|turn| turn.to_string()) }))
}

/// Download a whole session as Markdown
#[utoipa::path(
    get,
    path = "/api/sessions/{id}/export",
    tag = "sessions",
    params(("id" = i64, Path)),
    responses((status = 200, body = String, content_type = "text/markdown"), (status = "default", body = Problem)),
)]
pub(super) async fn export(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<i64>,
) -> Result<Response, ApiError> {
    let session = own(&api, &caller, session_id(id)).await?;
    let markdown = api.app.transcript_of(&session.value).await.map_err(|error| match error {
        TranscriptError::Db(error) => ApiError::from(error),
        other => ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, other.to_string()),
    })?;
    let disposition = format!("attachment; filename=\"conversation-{id}.md\"");
    let headers = [
        (header::CONTENT_TYPE, "text/markdown; charset=utf-8"),
        (header::CONTENT_DISPOSITION, disposition.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, markdown).into_response())
}
