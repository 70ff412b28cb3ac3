//! `GET /api/investment/track-record`.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;
use super::tools::ToolReply;

const TOOL: &str = "track_record";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// Whose recent calls to list. The default is `web_default`.
    chat_id: Option<String>,
    /// A stock that this owner has been given a call on. Give at most one of the three filters.
    symbol: Option<String>,
    strategy: Option<String>,
    /// `quick`, `standard`, `full` or `strategy`.
    mode: Option<String>,
}

/// Show how the analysts' calls turned out
#[utoipa::path(
    get,
    path = "/api/investment/track-record",
    operation_id = "track_record",
    tag = "investment",
    params(Which),
    responses(
        (status = 200, body = ToolReply, description = "Also for a bad filter, with `ok` false"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn show(
    State(api): State<Api>,
    caller: Caller,
    Params(which): Params<Which>,
) -> Result<Json<ToolReply>, ApiError> {
    let owner = caller.owner(which.chat_id.as_deref(), "query")?;
    api.require(TOOL)?;
    // Only a stock's name is looked up outside the store.
    if which.symbol.is_some() {
        caller.spend(&api).await?;
    }
    let filters = [("symbol", which.symbol), ("strategy", which.strategy), ("mode", which.mode)];
    let args = filters.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())));
    Ok(Json(api.app.run_tool(owner, TOOL, args.collect()).await?.into()))
}
