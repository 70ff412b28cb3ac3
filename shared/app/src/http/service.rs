//! `/health` and `/api/config`.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde_json::{Value, json};
use xclaw_channels::Channels;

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
    // Named one by one, so that a new setting stays private until someone decides otherwise.
    // URLs stay out, as they may carry credentials.
    let settings = api.app.settings();
    let shown = [
        ("llm_provider", json!(settings.model.provider.name())),
        ("model", json!(settings.model.model)),
        ("model_configured", json!(settings.model.is_configured())),
        ("max_tokens", json!(settings.model.max_tokens)),
        ("max_tool_iterations", json!(settings.agent.max_tool_iterations)),
        ("turn_token_budget", json!(settings.agent.turn_token_budget)),
        ("daily_token_budget", json!(settings.agent.daily_token_budget.unwrap_or(0))),
        ("web_enabled", json!(settings.web.enabled)),
        ("web_host", json!(settings.web.host)),
        ("web_port", json!(settings.web.port)),
        ("rate_limit_per_minute", json!(settings.web.rate_limit_per_minute.unwrap_or(0))),
        ("multi_user_mode", json!(settings.web.multi_user_mode)),
        ("store", json!(settings.storage.name())),
        ("data_dir", json!(settings.storage.data_dir.to_string_lossy())),
        ("timezone", json!(settings.timezone.iana_name())),
        ("stock_market_default", json!(settings.market.default_market)),
        ("strategy_bias_threshold", json!(settings.research.bias_threshold)),
        ("strategy_report_max_symbols", json!(settings.research.report_max_symbols)),
        ("mcp_server_enabled", json!(api.app.0.extensions.mcp.server_enabled)),
        ("enabled_skills", json!(settings.enabled_skills)),
    ];
    let mut config = settings.reported.clone();
    config.extend(shown.map(|(key, value)| (key.to_owned(), value)));
    for name in Channels::names() {
        config.insert(format!("{name}_enabled"), api.app.channels().get(name).is_some().into());
    }
    Ok(Json(config.into()))
}
