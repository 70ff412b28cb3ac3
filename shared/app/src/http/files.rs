//! `GET /api/files/{id}`: a reply's attachments.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use xclaw_core::repo::files;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Segment;

/// Download an attachment
#[utoipa::path(
    get,
    path = "/api/files/{id}",
    tag = "chat",
    params(("id" = String, Path, description = "The attachment's `id`")),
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
        // An SVG that is opened by itself is a page, and must not act as one of ours.
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, content))
}
