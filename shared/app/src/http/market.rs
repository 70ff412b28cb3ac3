//! Quotes and candles for browsing, which does not count against the rate limit.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Map;
use utoipa::IntoParams;
use xclaw_core::OwnerId;
use xclaw_finance::Period;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;
use super::tools::{ToolReply, Whose};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Security {
    /// A code, a name or pinyin initials.
    symbol: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Series {
    /// A code, a name or pinyin initials.
    symbol: String,
    /// `daily` (the default), `weekly` or `monthly`.
    #[param(value_type = Option<String>)]
    period: Option<Period>,
}

/// List a watchlist with its quotes
#[utoipa::path(
    get,
    path = "/api/investment/watchlist-quotes",
    operation_id = "watchlist_quotes",
    tag = "investment",
    params(Whose),
    responses((status = 200, body = ToolReply), (status = "default", body = Problem)),
)]
pub(super) async fn watched(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
) -> Result<Json<ToolReply>, ApiError> {
    let owner = caller.owner(whose.chat_id.as_deref(), "query")?;
    read(&api, owner, "watchlist_manage", ("action", "list")).await
}

/// Find a security and quote it
#[utoipa::path(
    get,
    path = "/api/investment/quote",
    tag = "investment",
    params(Security),
    responses(
        (status = 200, body = ToolReply, description = "Also without a quote, with `ok` false"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn quote(
    State(api): State<Api>,
    caller: Caller,
    Params(security): Params<Security>,
) -> Result<Json<ToolReply>, ApiError> {
    read(&api, caller.owner(None, "query")?, "stock_quote", ("symbol", &security.symbol)).await
}

/// Get a security's bars, each with its indicators
#[utoipa::path(
    get,
    path = "/api/investment/candles",
    tag = "investment",
    params(Series),
    responses(
        (status = 200, body = ToolReply, description = "Also without bars, with `ok` false"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn candles(
    State(api): State<Api>,
    _: Caller,
    Params(Series { symbol, period }): Params<Series>,
) -> Result<Json<ToolReply>, ApiError> {
    require(&api, "stock_history")?;
    let result = xclaw_tools::candles(&api.app.0.market, &symbol, period.unwrap_or_default()).await;
    Ok(Json(result.into()))
}

async fn read(
    api: &Api,
    owner: OwnerId,
    tool: &str,
    (name, value): (&str, &str),
) -> Result<Json<ToolReply>, ApiError> {
    require(api, tool)?;
    let args = Map::from_iter([(name.into(), value.into())]);
    Ok(Json(api.app.run_tool(owner, tool, args).await?.into()))
}

fn require(api: &Api, tool: &str) -> Result<(), ApiError> {
    let why = "行情功能没有启用：enabled_skills 中需要有 investment。";
    match api.app.registry().contains(tool) {
        true => Ok(()),
        false => Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why)),
    }
}
