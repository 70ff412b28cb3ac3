//! `/api/turns/{id}`: following and cancelling a turn.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use tokio::time::Instant;
use utoipa::ToSchema;
use xclaw_agent::{Event, Status, TurnId, TurnView, Watch};
use xclaw_core::repo::files::Attachment;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Segment;

/// Long enough for a turn in another process to notice that it should stop.
const STOP_WAIT: Duration = Duration::from_secs(3);

#[derive(Serialize, ToSchema)]
pub(super) struct Turn {
    turn_id: String,
    chat_id: String,
    /// `queued`, `running`, `completed`, `cancelled` or `failed`.
    #[schema(value_type = String)]
    status: Status,
    /// The finished steps, shaped like the stream's events.
    #[schema(value_type = Vec<Object>)]
    events: Vec<Event>,
    /// Null until the turn ends. For a failed turn it says why.
    reply: Option<String>,
    /// `{id, name, title, media_type}` of each file, for `/api/files/{id}`. Absent when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    attachments: Vec<Attachment>,
}

impl Turn {
    fn of(api: &Api, view: TurnView) -> Self {
        Self {
            turn_id: view.request.id.to_string(),
            chat_id: api.app.settings().web.chat_id(&view.request.owner),
            status: view.status,
            events: view.events,
            attachments: view.ending.iter().flat_map(|ending| ending.attachments.clone()).collect(),
            reply: view.ending.map(|ending| ending.reply),
        }
    }
}

/// Follow a turn
#[utoipa::path(
    get,
    path = "/api/turns/{id}",
    tag = "chat",
    params(("id" = String, Path)),
    responses((status = 200, body = Turn), (status = "default", body = Problem)),
)]
pub(super) async fn show(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<String>,
) -> Result<Json<Turn>, ApiError> {
    Ok(Json(Turn::of(&api, find(&api, &caller, &id).await?)))
}

/// Cancel a turn
#[utoipa::path(
    delete,
    path = "/api/turns/{id}",
    tag = "chat",
    params(("id" = String, Path)),
    responses((status = 200, body = Turn), (status = "default", body = Problem)),
)]
pub(super) async fn cancel(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<String>,
) -> Result<Json<Turn>, ApiError> {
    let (engine, request) = (&api.app.0.engine, find(&api, &caller, &id).await?.request);
    if engine.cancel(&caller.principal, &request.id).await? {
        engine.wait(&request, Watch::default().until(Some(Instant::now() + STOP_WAIT))).await?;
    }
    Ok(Json(Turn::of(&api, find(&api, &caller, &id).await?)))
}

async fn find(api: &Api, caller: &Caller, id: &str) -> Result<TurnView, ApiError> {
    let id = TurnId::parse(id).ok_or_else(|| ApiError::not_found("turn"))?;
    api.app.0.engine.poll(&caller.principal, &id).await?.ok_or_else(|| ApiError::not_found("turn"))
}
