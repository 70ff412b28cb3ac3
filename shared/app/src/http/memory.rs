//! `/api/memory`. A change names the revision that it was made to, so it cannot undo another.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use xclaw_core::db::DbError;
use xclaw_core::ports::StoreError;
use xclaw_core::{OwnerId, id};
use xclaw_memory::{Book, Edit, Memory, Refusal};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};
use super::sessions::Done;
use super::tools::Whose;

/// The book is one record, so a write to any other part of it costs an attempt.
const ATTEMPTS: usize = 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// The default is `web_default`.
    chat_id: Option<String>,
    /// Gives only the memories that resemble it, best first.
    q: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Seen {
    /// The default is `web_default`.
    chat_id: Option<String>,
    revision: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Remembered {
    notes: Notes,
    memories: Vec<MemoryRow>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct Notes {
    content: String,
    /// In a request, that of the text being replaced.
    revision: String,
}

#[derive(Serialize, ToSchema)]
struct MemoryRow {
    id: u64,
    content: String,
    category: Option<String>,
    confidence: f64,
    /// RFC 3339.
    updated_at: String,
    superseded_by: Option<u64>,
    revision: String,
}

#[derive(Deserialize, ToSchema)]
pub(super) struct MemoryEdit {
    revision: String,
    content: Option<String>,
    /// An empty one removes it.
    category: Option<String>,
}

impl Notes {
    fn of(content: &str) -> Self {
        Self { content: content.into(), revision: id::digest(&[content]) }
    }
}

impl MemoryRow {
    fn of(memory: &Memory) -> Self {
        Self {
            id: memory.id,
            content: memory.content.clone(),
            category: memory.category.clone(),
            confidence: memory.confidence,
            updated_at: format!("{:.0}", memory.at),
            superseded_by: memory.superseded_by,
            revision: revision(memory),
        }
    }
}

/// Get the notes, and the memories with the newest first
#[utoipa::path(
    get,
    path = "/api/memory",
    operation_id = "get_memory",
    tag = "memory",
    params(Search),
    responses((status = 200, body = Remembered), (status = "default", body = Problem)),
)]
pub(super) async fn show(
    State(api): State<Api>,
    caller: Caller,
    Params(search): Params<Search>,
) -> Result<Json<Remembered>, ApiError> {
    let book = Book::load(api.app.db(), &home(&api, &caller, search.chat_id).await?).await?;
    let memories = match search.q.as_deref().map(str::trim).unwrap_or_default() {
        "" => book.memories().map(MemoryRow::of).collect(),
        words => book.search(words).into_iter().map(|(_, it)| MemoryRow::of(it)).collect(),
    };
    Ok(Json(Remembered { notes: Notes::of(book.notes()), memories }))
}

/// Replace the notes, or get 409 if they have changed
#[utoipa::path(
    put,
    path = "/api/memory/notes",
    tag = "memory",
    params(Whose),
    request_body = Notes,
    responses((status = 200, body = Notes), (status = "default", body = Problem)),
)]
pub(super) async fn write_notes(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
    JsonBody(new): JsonBody<Notes>,
) -> Result<Json<Notes>, ApiError> {
    change(&api, &caller, whose.chat_id, |book| {
        if book.notes() != new.content && Notes::of(book.notes()).revision != new.revision {
            return Err(changed("笔记"));
        }
        book.set_notes(&new.content).map_err(refused)
    })
    .await?;
    Ok(Json(Notes::of(&new.content)))
}

/// Edit a memory, or get 409 if it has changed
#[utoipa::path(
    patch,
    path = "/api/memory/{id}",
    operation_id = "edit_memory",
    tag = "memory",
    params(("id" = u64, Path), Whose),
    request_body = MemoryEdit,
    responses((status = 200, body = Done), (status = "default", body = Problem)),
)]
pub(super) async fn edit(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u64>,
    Params(whose): Params<Whose>,
    JsonBody(new): JsonBody<MemoryEdit>,
) -> Result<Json<Done>, ApiError> {
    let now = api.app.db().clock().now();
    change(&api, &caller, whose.chat_id, |book| {
        let old = as_seen(book, id, &new.revision)?;
        // The same words would count as said again, and bring an outdated figure back.
        let content = new.content.clone().filter(|content| content.trim() != old.content);
        let edit = Edit { content, category: new.category.clone(), confidence: None };
        book.edit(id, edit, now).map_err(refused)
    })
    .await?;
    Ok(Json(Done { ok: true }))
}

/// Forget a memory and those that it superseded, or get 409 if it has changed
#[utoipa::path(
    delete,
    path = "/api/memory/{id}",
    operation_id = "forget_memory",
    tag = "memory",
    params(("id" = u64, Path), Seen),
    responses((status = 200, body = Done), (status = "default", body = Problem)),
)]
pub(super) async fn forget(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u64>,
    Params(seen): Params<Seen>,
) -> Result<Json<Done>, ApiError> {
    change(&api, &caller, seen.chat_id, |book| {
        as_seen(book, id, &seen.revision)?;
        book.forget(id).map(drop).map_err(refused)
    })
    .await?;
    Ok(Json(Done { ok: true }))
}

async fn home(api: &Api, caller: &Caller, chat_id: Option<String>) -> Result<OwnerId, ApiError> {
    Ok(api.app.home(&caller.owner(chat_id.as_deref(), "query")?).await?)
}

async fn change(
    api: &Api,
    caller: &Caller,
    chat_id: Option<String>,
    apply: impl Fn(&mut Book) -> Result<(), ApiError>,
) -> Result<(), ApiError> {
    let (db, home) = (api.app.db(), home(api, caller, chat_id).await?);
    api.require("memory_edit")?;
    caller.spend(api).await?;
    for _ in 0..ATTEMPTS {
        let mut book = Book::load(db, &home).await?;
        apply(&mut book)?;
        if db.try_commit(book.into_changes(db).await?).await? {
            return Ok(());
        }
    }
    Err(DbError::from(StoreError::Conflict).into())
}

fn revision(memory: &Memory) -> String {
    id::digest(&[memory.content.as_str(), memory.category.as_deref().unwrap_or_default()])
}

fn as_seen<'a>(book: &'a Book, id: u64, seen: &str) -> Result<&'a Memory, ApiError> {
    let memory = book.get(id).ok_or_else(|| refused(Refusal::Unknown(id)))?;
    if revision(memory) == seen { Ok(memory) } else { Err(changed("这条记忆")) }
}

fn changed(what: &str) -> ApiError {
    ApiError::new(StatusCode::CONFLICT, format!("{what}刚在别处被修改过，这次的改动没有保存。"))
}

fn refused(why: Refusal) -> ApiError {
    match why {
        Refusal::Unknown(_) => ApiError::new(StatusCode::NOT_FOUND, why.to_string()),
        _ => ApiError::invalid("value_error", &["body"], why.to_string()),
    }
}
