//! `POST /api/investment/statements`: importing a broker's statement.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;
use super::tools::ToolReply;
use super::upload::Upload;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    /// The owner to act for. The default is `web_default`.
    chat_id: Option<String>,
    /// Only say what the import would do.
    #[serde(default)]
    dry_run: bool,
}

/// Import a broker's statement
#[utoipa::path(
    post,
    path = "/api/investment/statements",
    tag = "investment",
    params(Options),
    request_body(
        content = String,
        content_type = "application/octet-stream",
        description = "The file, up to 20 MiB, as it is or as the one file of a multipart form",
    ),
    responses(
        (status = 200, body = ToolReply, description = "Also when the file was refused, with `ok` false"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn import(
    State(api): State<Api>,
    caller: Caller,
    Params(options): Params<Options>,
    Upload { content: file, .. }: Upload,
) -> Result<Json<ToolReply>, ApiError> {
    let owner = caller.owner(options.chat_id.as_deref(), "query")?;
    caller.spend(&api).await?;
    let outcome = api.app.import_statement(&owner, file, options.dry_run).await?;
    if outcome.data["too_large"] == true || outcome.data["error"] == "out_of_memory" {
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, outcome.text));
    }
    Ok(Json(outcome.into()))
}
