//! `/health` and `/api/config`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};

/// Check that the service is up
#[utoipa::path(get, path = "/health", tag = "service", security(()), responses((status = 200, body = Object)))]
pub(super) async fn health() -> Json<Value> {
    Json(json!({ "status": "ok", "service": "xclaw" }))
}

/// Show the settings in force, without secrets
#[utoipa::path(
    get,
    path = "/api/config",
    tag = "service",
    responses((status = 200, body = Object), (status = "default", body = Problem)),
)]
pub(super) async fn config(
    State(api): State<Api>,
    caller: Caller,
) -> Result<Json<Value>, ApiError> {
    // Anyone with WeChat can become one.
    if caller.principal.sole_owner().is_some() {
        let why = "A mini-program's user cannot see the settings";
        return Err(ApiError::new(StatusCode::FORBIDDEN, why));
    }
    Ok(Json(api.app.0.extensions.shown(api.app.settings(), api.app.channels()).into()))
}
