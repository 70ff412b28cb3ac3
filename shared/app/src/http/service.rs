//! `/health`, `/api/me` and `/api/config`.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde_json::{Value, json};
use xclaw_core::settings::Provider;

use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::{Api, Setup};

/// Check that the service is up
#[utoipa::path(get, path = "/health", tag = "service", security(()), responses((status = 200, body = Object)))]
pub(super) async fn health() -> Json<Value> {
    Json(json!({ "status": "ok", "service": "xclaw" }))
}

/// Show who the caller is, and what it can set up
#[utoipa::path(
    get,
    path = "/api/me",
    tag = "service",
    responses(
        (status = 200, body = Object, description = "`id`, `administrator`, `model_configured`, and the `providers` that `PUT /api/model` takes: none on Lambda"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn me(
    State(api): State<Api>,
    caller: Caller,
    setup: Option<Extension<Setup>>,
) -> Json<Value> {
    let providers = Provider::ALL.into_iter().filter(|_| setup.is_some()).map(|provider| {
        json!({
            "name": provider.name(),
            "default_model": provider.default_model(),
            "key_page": provider.key_page(),
            "serves_mainland_china": provider.serves_mainland_china(),
        })
    });
    Json(json!({
        "id": caller.principal.key(),
        "administrator": caller.principal.is_administrator(),
        "model_configured": api.app.settings().model.is_configured(),
        "providers": providers.collect::<Vec<_>>(),
    }))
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
