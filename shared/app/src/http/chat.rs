//! `POST /api/chat`, and reading a chat request.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use xclaw_agent::{Progress, TurnRequest, Watch};
use xclaw_core::repo::files::Attachment;
use xclaw_core::repo::sessions::{self, SessionId};
use xclaw_core::{OwnerId, text};

use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::JsonBody;
use super::{Api, Deadline, TURN_ID};
use crate::Inbound;

#[derive(Deserialize, ToSchema)]
#[schema(examples(json!({"message": "帮我查一下贵州茅台今天的股价", "chat_id": "demo"})))]
pub(super) struct ChatRequest {
    /// A question or a quick command, of at most 256 KiB.
    message: String,
    /// Names the owner of the conversation and its data. The default is `web_default`.
    chat_id: Option<String>,
    /// A session's id, or a name that opens a conversation at first use. The default is `main`.
    conversation: Option<Conversation>,
    /// Up to ten of the owner's files, each as the `path` or `id` that `POST /api/files` gave.
    /// With any, `message` may be empty.
    #[schema(value_type = Option<Vec<String>>)]
    attachments: Option<Vec<Value>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a session id or a name")]
enum Conversation {
    Session(u64),
    Name(String),
}

#[derive(Serialize, ToSchema)]
struct ChatReply {
    chat_id: String,
    reply: String,
    /// `{id, name, title, media_type}` of each file, for `/api/files/{id}`. Absent when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    attachments: Vec<Attachment>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Accepted {
    turn_id: String,
}

/// Send a message and get the reply
#[utoipa::path(
    post,
    path = "/api/chat",
    tag = "chat",
    request_body = ChatRequest,
    params(
        ("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key is the same turn"),
        ("Prefer" = Option<String>, Header, description = "`respond-async` answers 202 at once"),
    ),
    responses(
        (status = 200, body = ChatReply),
        (status = 202, body = Accepted, description = "The turn goes on; poll `/api/turns/{id}`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn chat(
    State(api): State<Api>,
    caller: Caller,
    deadline: Option<Extension<Deadline>>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<ChatRequest>,
) -> Result<Response, ApiError> {
    let inbound = admit(&api, &caller, &headers, body).await?;
    let (turn, chat_id) =
        (inbound.request.id.to_string(), api.app.settings().web.chat_id(&inbound.request.owner));
    let span = inbound.span();
    let progress = match prefers_async(&headers) {
        true => api.app.submit(inbound).await.map(|()| Progress::Suspended),
        false => {
            let watch = Watch::default().until(deadline.map(|deadline| deadline.0.0));
            api.app.converse(inbound, api.place, None, watch).await
        }
    };
    let response = match progress {
        Ok(Progress::Ended(ending)) => match ApiError::of_failed(&ending) {
            Some(failure) => failure.into_response(),
            None => {
                Json(ChatReply { chat_id, reply: ending.reply, attachments: ending.attachments })
                    .into_response()
            }
        },
        Ok(Progress::Suspended) => accepted(&turn),
        Err(error) => span.in_scope(|| ApiError::from(error)).into_response(),
    };
    Ok(([(TURN_ID, turn)], response).into_response())
}

pub(super) fn accepted(turn: &str) -> Response {
    let location = [(header::LOCATION, format!("/api/turns/{turn}"))];
    (StatusCode::ACCEPTED, location, Json(Accepted { turn_id: turn.to_owned() })).into_response()
}

/// Checks a chat request, and counts it against the rate limit.
pub(super) async fn admit(
    api: &Api,
    caller: &Caller,
    headers: &HeaderMap,
    body: ChatRequest,
) -> Result<Inbound, ApiError> {
    let owner = caller.owner(body.chat_id.as_deref(), "body")?;
    let files = super::files::attached(api, &owner, &body.attachments.unwrap_or_default()).await?;
    let key = super::input::idempotency_key(headers)?;
    let conversation = conversation_name(api, &owner, body.conversation).await?;
    let inbound = Inbound::with_files(owner, &conversation, body.message, key.as_deref(), files)?;
    // Someone who has run into the limit must still be able to stop what they started.
    if !inbound.is_stop() {
        caller.spend(api).await?;
    }
    Ok(inbound)
}

async fn conversation_name(
    api: &Api,
    owner: &OwnerId,
    given: Option<Conversation>,
) -> Result<String, ApiError> {
    let name_of = async |id| {
        let session = sessions::find(&api.app.0.db, owner.principal(), SessionId(id)).await?;
        let own = session.map(|stored| stored.value).filter(|session| session.owner == *owner);
        Ok::<_, ApiError>(own.map(|session| session.conversation))
    };
    match given {
        None => Ok(TurnRequest::MAIN_CONVERSATION.into()),
        Some(Conversation::Name(name)) if name.is_empty() => {
            Ok(TurnRequest::MAIN_CONVERSATION.into())
        }
        Some(Conversation::Session(id)) => {
            name_of(id).await?.ok_or_else(|| ApiError::not_found("conversation for this chat_id"))
        }
        Some(Conversation::Name(name)) => {
            let invalid = |why| {
                ApiError::invalid(
                    "value_error",
                    &["body", "conversation"],
                    format!("conversation {why}"),
                )
            };
            text::check_name(&name).map_err(invalid)?;
            // An id that went through a form or a URL comes back as text.
            match name.parse() {
                Ok(id) => Ok(name_of(id).await?.unwrap_or(name)),
                Err(_) => Ok(name),
            }
        }
    }
}

pub(super) fn prefers_async(headers: &HeaderMap) -> bool {
    let values = headers.get_all("prefer").into_iter().filter_map(|value| value.to_str().ok());
    values
        .flat_map(|value| value.split([',', ';']))
        .any(|wish| wish.trim().eq_ignore_ascii_case("respond-async"))
}
