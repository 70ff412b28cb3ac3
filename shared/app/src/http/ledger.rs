//! `GET /api/investment/ledger`.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;
use super::tools::ToolReply;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// The owner to act for. The default is `web_default`.
    chat_id: Option<String>,
    /// From 1, with the last booked first.
    page: Option<u32>,
}

/// List what has been booked
#[utoipa::path(
    get,
    path = "/api/investment/ledger",
    operation_id = "ledger",
    tag = "investment",
    params(Which),
    responses(
        (status = 200, body = ToolReply, description = "As the `history` action of `portfolio_manage`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(which): Params<Which>,
) -> Result<Json<ToolReply>, ApiError> {
    let owner = caller.owner(which.chat_id.as_deref(), "query")?;
    api.read(owner, "portfolio_manage", [("action", "history".into()), ("page", which.page.into())])
        .await
}
