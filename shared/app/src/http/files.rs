//! `/api/files`: an owner's files, and replies' attachments.

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use xclaw_core::OwnerId;
use xclaw_core::repo::files::{self, Attachment};
use xclaw_core::repo::space::{self, Entry, FilePath, QUOTA_BYTES, Space, SpaceError};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{Params, Segment};
use super::tools::Whose;
use super::upload::Upload;
use crate::uploads::{MOST_ATTACHMENTS, UploadError};

/// Download a file or an attachment
#[utoipa::path(
    get,
    path = "/api/files/{id}",
    tag = "files",
    params(("id" = String, Path, description = "Its `id`")),
    responses((status = 200, body = Vec<u8>, content_type = "*/*"), (status = "default", body = Problem)),
)]
pub(super) async fn download(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<String>,
) -> Result<impl IntoResponse, ApiError> {
    let file = files::load(&api.app.0.db, &caller.principal, &id).await?;
    let (content, media_type) = file.ok_or_else(|| ApiError::not_found("file"))?;
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "private, max-age=86400, immutable"),
        // Anyone's HTML or SVG would otherwise open as a page of ours.
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, content))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Naming {
    /// The owner to act for. The default is `web_default`.
    chat_id: Option<String>,
    /// The file's name. A multipart form's own is the default.
    name: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// The owner to act for. The default is `web_default`.
    chat_id: Option<String>,
    /// The file's `path`.
    path: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct FileInfo {
    /// For `/api/files/{id}`. It changes with the content.
    id: String,
    /// Its name in the owner's space: for `attachments`, deletion and the tools.
    path: String,
    /// A safe name to save it under.
    name: String,
    media_type: String,
    bytes: usize,
    /// RFC 3339.
    modified_at: String,
    /// Whether a tool made it in passing, as a chart is. Those do not count against the quota.
    generated: bool,
}

impl FileInfo {
    fn of((path, entry): (&str, &Entry)) -> Self {
        let Attachment { id, name, media_type, .. } = entry.attachment(path);
        let (bytes, generated) = (entry.bytes, entry.generated);
        let modified_at = format!("{:.0}", entry.modified_at);
        Self { id, path: path.to_owned(), name, media_type, bytes, modified_at, generated }
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct FileList {
    /// In the order of their paths.
    files: Vec<FileInfo>,
    used_bytes: usize,
    quota_bytes: usize,
}

/// Upload a file
///
/// It never replaces another: if the name is taken, `path` has a number added.
#[utoipa::path(
    post,
    path = "/api/files",
    tag = "files",
    params(Naming),
    request_body(
        content = String,
        content_type = "application/octet-stream",
        description = "The file, up to 20 MiB, as it is or as the one file of a multipart form",
    ),
    responses(
        (status = 200, body = FileInfo),
        (status = 413, body = Problem, description = "The file is too large, or the space is full"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn upload(
    State(api): State<Api>,
    caller: Caller,
    Params(naming): Params<Naming>,
    Upload { content, name }: Upload,
) -> Result<Json<FileInfo>, ApiError> {
    let owner = caller.owner(naming.chat_id.as_deref(), "query")?;
    let unnamed = || ApiError::invalid("missing", &["query", "name"], "Field required");
    let name = naming.name.or(name).ok_or_else(unnamed)?;
    caller.spend(&api).await?;
    match api.app.upload(&owner, &name, content.into()).await {
        Ok((path, entry)) => Ok(Json(FileInfo::of((path.as_str(), &entry)))),
        Err(UploadError::Name(why)) => Err(invalid(&["query", "name"], why)),
        Err(why @ UploadError::Empty) => Err(invalid(&["body"], why)),
        Err(UploadError::Space(SpaceError::Db(error))) => Err(error.into()),
        Err(UploadError::Space(limit)) => {
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, limit.to_string()))
        }
    }
}

/// List an owner's files
#[utoipa::path(
    get,
    path = "/api/files",
    tag = "files",
    params(Whose),
    responses((status = 200, body = FileList), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
) -> Result<Json<FileList>, ApiError> {
    let owner = caller.owner(whose.chat_id.as_deref(), "query")?;
    let space = Space::load(api.app.db(), &owner).await?;
    let files = space.entries().map(FileInfo::of).collect();
    Ok(Json(FileList { files, used_bytes: space.used_bytes(), quota_bytes: QUOTA_BYTES }))
}

/// Delete a file
#[utoipa::path(
    delete,
    path = "/api/files",
    tag = "files",
    params(Which),
    responses(
        (status = 200, body = Object, example = json!({"ok": true})),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn remove(
    State(api): State<Api>,
    caller: Caller,
    Params(which): Params<Which>,
) -> Result<Json<Value>, ApiError> {
    let owner = caller.owner(which.chat_id.as_deref(), "query")?;
    let path = FilePath::parse(&which.path).map_err(|why| invalid(&["query", "path"], why))?;
    match space::remove(api.app.db(), &owner, &path).await? {
        true => Ok(Json(serde_json::json!({"ok": true}))),
        false => Err(ApiError::not_found("file")),
    }
}

/// The files that a message names: each by its path or id, or as the object that an upload gave.
pub(super) async fn attached(
    api: &Api,
    owner: &OwnerId,
    given: &[Value],
) -> Result<Vec<Attachment>, ApiError> {
    let refuse = |why: String| invalid(&["body", "attachments"], why);
    match given.len() {
        0 => return Ok(Vec::new()),
        1..=MOST_ATTACHMENTS => {}
        _ => return Err(refuse(format!("A message takes at most {MOST_ATTACHMENTS} files"))),
    }
    let space = Space::load(api.app.db(), owner).await?;
    let find = |given: &Value| {
        let key = [given, &given["path"], &given["id"]].into_iter().find_map(Value::as_str);
        let by_path = space.entries().find(|(path, _)| Some(*path) == key);
        let found = by_path.or_else(|| space.entries().find(|(_, it)| Some(&*it.id) == key));
        found.map(|(path, entry)| entry.attachment(path)).ok_or_else(|| {
            let why = "No such file for this chat_id; give the path or id from POST /api/files";
            refuse(why.into()).with_input(Some(given))
        })
    };
    given.iter().map(find).collect()
}

fn invalid(location: &[&str], why: impl ToString) -> ApiError {
    ApiError::invalid("value_error", location, why.to_string())
}
