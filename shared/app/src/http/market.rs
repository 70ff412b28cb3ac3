//! Quotes and candles for browsing, which does not count against the rate limit.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;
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
    api.read(owner, "watchlist_manage", [("action", "list".into())]).await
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
    api.read(caller.owner(None, "query")?, "stock_quote", [("symbol", security.symbol.into())])
        .await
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
    api.require("stock_history")?;
    let result = xclaw_tools::candles(&api.app.0.market, &symbol, period.unwrap_or_default()).await;
    Ok(Json(result.into()))
}
