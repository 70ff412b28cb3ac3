//! The HTTP API.

use std::collections::HashMap;

use axum::extract::{DefaultBodyLimit, Multipart, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{APP_ID, APP_SECRET, BOT, Sent, Shared};
use crate::platforms::IMAGE;

type Answer = Result<Json<Value>, Failure>;
type Parameters = Query<HashMap<String, String>>;

/// An HTTP status and a code.
struct Failure(u16, i64);

const INVALID: Failure = Failure(400, 230001);

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let body = Json(json!({ "code": self.1, "msg": "refused, see https://example.com/help" }));
        let status = StatusCode::from_u16(self.0).unwrap();
        (status, [("x-ogw-ratelimit-reset", "0")], body).into_response()
    }
}

pub(super) fn router() -> Router<Shared> {
    let api = Router::new()
        .route("/auth/v3/tenant_access_token/internal", post(token))
        .route("/bot/v3/info", get(bot))
        .route("/im/v1/images", post(upload_image))
        .route("/im/v1/files", post(upload_file))
        .route("/im/v1/messages", post(create))
        .route("/im/v1/messages/{id}/reply", post(reply))
        .route("/im/v1/messages/{id}/reactions", post(react))
        .route("/im/v1/messages/{id}/resources/{key}", get(download));
    Router::new().nest("/open-apis", api).layer(DefaultBodyLimit::max(30 << 20))
}

fn require(holds: bool, failure: Failure) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(failure) }
}

fn admit<'a>(
    state: &'a Shared,
    headers: &HeaderMap,
) -> Result<std::sync::MutexGuard<'a, super::State>, Failure> {
    let state = state.lock().unwrap();
    require(!state.denies_address, Failure(400, 99991401))?;
    let given = headers.get("authorization").ok_or(Failure(400, 99991661))?.to_str().unwrap();
    let is_known = given.strip_prefix("Bearer ").is_some_and(|token| state.tokens.contains(token));
    require(is_known, Failure(400, 99991663))?;
    Ok(state)
}

fn success(data: Value) -> Answer {
    Ok(Json(json!({ "code": 0, "msg": "success", "data": data })))
}

async fn token(State(state): State<Shared>, Json(body): Json<Value>) -> Answer {
    let mut state = state.lock().unwrap();
    require(!state.denies_address, Failure(400, 99991401))?;
    require(body == json!({ "app_id": APP_ID, "app_secret": APP_SECRET }), Failure(200, 10014))?;
    state.tokens_given += 1;
    let token = format!("t-{}", state.tokens_given);
    state.tokens.insert(token.clone());
    Ok(Json(json!({ "code": 0, "tenant_access_token": token, "expire": 7200 })))
}

async fn bot(State(state): State<Shared>, headers: HeaderMap) -> Answer {
    admit(&state, &headers)?.bot_lookups += 1;
    Ok(Json(json!({ "code": 0, "bot": { "open_id": BOT, "app_name": "XClaw" } })))
}

async fn fields(mut form: Multipart) -> HashMap<String, Vec<u8>> {
    let mut fields = HashMap::new();
    while let Some(field) = form.next_field().await.unwrap() {
        fields.insert(field.name().unwrap().to_owned(), field.bytes().await.unwrap().to_vec());
    }
    fields
}

async fn upload_image(State(state): State<Shared>, headers: HeaderMap, form: Multipart) -> Answer {
    let fields = fields(form).await;
    require(fields["image_type"] == b"message" && fields["image"].len() <= 10 << 20, INVALID)?;
    keep(&mut *admit(&state, &headers)?, "image", IMAGE.into(), &fields["image"])
}

async fn upload_file(State(state): State<Shared>, headers: HeaderMap, form: Multipart) -> Answer {
    let fields = fields(form).await;
    require(fields["file_type"] == b"stream", INVALID)?;
    let name = String::from_utf8(fields["file_name"].clone()).unwrap();
    keep(&mut *admit(&state, &headers)?, "file", name, &fields["file"])
}

fn keep(state: &mut super::State, kind: &str, shown: String, content: &[u8]) -> Answer {
    require(!content.is_empty(), Failure(400, 234010))?;
    let key = format!("{kind}_{}", state.uploads.len());
    state.uploads.insert(key.clone(), (shown, content.into()));
    success(json!({ format!("{kind}_key"): key }))
}

async fn create(
    State(state): State<Shared>,
    Query(query): Parameters,
    headers: HeaderMap,
    raw: String,
) -> Answer {
    require(query.get("receive_id_type").is_some_and(|kind| kind == "chat_id"), INVALID)?;
    take(&mut *admit(&state, &headers)?, None, &raw)
}

async fn reply(
    State(state): State<Shared>,
    Path(id): Path<String>,
    headers: HeaderMap,
    raw: String,
) -> Answer {
    take(&mut *admit(&state, &headers)?, Some(id), &raw)
}

fn take(state: &mut super::State, reply_to: Option<String>, raw: &str) -> Answer {
    if let Some((status, code)) = state.failures.pop_front() {
        return Err(Failure(status, code));
    }
    let text = |value: &Value| value.as_str().map(str::to_owned).ok_or(INVALID);
    let body: Value = serde_json::from_str(raw).map_err(|_| INVALID)?;
    let content: Value = serde_json::from_str(&text(&body["content"])?).map_err(|_| INVALID)?;
    let (kind, uuid) = (text(&body["msg_type"])?, text(&body["uuid"])?);
    require(uuid.len() <= 50, INVALID)?;
    require(raw.len() <= if kind == "text" { 150_000 } else { 30_000 }, Failure(400, 230025))?;
    let chat = match &reply_to {
        Some(id) => state.chats.get(id).cloned().ok_or(INVALID)?,
        None => text(&body["receive_id"])?,
    };
    let (shown, upload) = match &*kind {
        "text" => (text(&content["text"])?, Vec::new()),
        "interactive" => (card(&content)?, Vec::new()),
        _ => state.uploads.get(&text(&content[format!("{kind}_key")])?).cloned().ok_or(INVALID)?,
    };
    if state.uuids.insert(uuid) {
        let mentions = shown.to_lowercase().contains("<at");
        state.sent.push(Sent { chat, kind, shown, upload, reply_to, mentions });
    }
    require(!std::mem::take(&mut state.loses_next_answer), Failure(502, 1))?;
    success(json!({ "message_id": format!("om_sent_{}", state.sent.len()) }))
}

/// A card takes few tables, and no image but an uploaded one.
fn card(card: &Value) -> Result<String, Failure> {
    let element = &card["body"]["elements"][0];
    require(card["schema"] == "2.0" && element["tag"] == "markdown", INVALID)?;
    let text = element["content"].as_str().ok_or(INVALID)?;
    let is_rule = |line: &&str| line.contains("|-") && line.chars().all(|c| "|-: ".contains(c));
    let is_sound = text.lines().filter(is_rule).count() <= 3 && !text.contains("![");
    require(is_sound, Failure(400, 230099))?;
    Ok(text.into())
}

async fn react(
    State(state): State<Shared>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Answer {
    let mut state = admit(&state, &headers)?;
    require(state.chats.contains_key(&id), INVALID)?;
    require(body["reaction_type"]["emoji_type"].is_string(), INVALID)?;
    state.reactions.push(id);
    success(json!({ "reaction_id": "r" }))
}

async fn download(
    State(state): State<Shared>,
    Path((id, key)): Path<(String, String)>,
    Query(query): Parameters,
    headers: HeaderMap,
) -> Result<Vec<u8>, Failure> {
    let name = [id, query.get("type").cloned().ok_or(INVALID)?, key];
    admit(&state, &headers)?.resources.get(&name).cloned().ok_or(Failure(400, 234003))
}
