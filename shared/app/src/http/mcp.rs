//! `POST /mcp`, under the API's rules of access.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use xclaw_core::limits::BODY_BYTES;
use xclaw_mcp::Post;

use super::caller::{Caller, ShowedToken};
use super::error::ApiError;
use super::input::{self, Params};
use super::tools::Whose;
use super::{Api, Deadline};
use crate::App;

pub(super) fn routes(app: &App) -> Router<Api> {
    match app.0.extensions.mcp.server_enabled {
        true => Router::new().route("/mcp", post(answer)).route("/mcp/", post(answer)),
        false => Router::new(),
    }
}

async fn answer(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
    request: Request,
) -> Result<Response, ApiError> {
    let owner = caller.owner(whose.chat_id.as_deref(), "query")?;
    let (parts, body) = request.into_parts();
    let body = input::read(body, BODY_BYTES).await?;
    // Another site's form can post any other type without asking first, but cannot add a token.
    if parts.extensions.get::<ShowedToken>().is_none() && !input::is_json(&parts.headers) {
        let why = "Send the header Content-Type: application/json";
        return Err(ApiError::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
    }
    input::check_depth(&String::from_utf8_lossy(&body))?;
    let post = Post::new(parts.headers, &body);
    for _ in 0..post.calls() {
        caller.spend(&api).await?;
    }
    let deadline = parts.extensions.get::<Deadline>().map(|deadline| deadline.0);
    Ok(post.answer(api.app.mcp_export(owner).until(deadline)).await)
}
