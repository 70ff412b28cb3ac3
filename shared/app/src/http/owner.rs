//! `DELETE /api/owner`: everything stored for one of the caller's chat ids.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Named {
    /// The owner to delete. There is no default.
    chat_id: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Deletion {
    ok: bool,
    /// Whether anything was stored.
    deleted: bool,
    /// The owner had joined another identity, whose holdings, watchlist, memory and tasks stay.
    linked_data_kept: bool,
}

/// Delete all of an owner's data, for good
#[utoipa::path(
    delete,
    path = "/api/owner",
    tag = "sessions",
    params(Named),
    responses((status = 200, body = Deletion), (status = "default", body = Problem)),
)]
pub(super) async fn delete(
    State(api): State<Api>,
    caller: Caller,
    Params(named): Params<Named>,
) -> Result<Json<Deletion>, ApiError> {
    let owner = caller.owner(Some(&named.chat_id), "query")?;
    caller.spend(&api).await?;
    let linked_data_kept = api.app.home(&owner).await? != owner;
    let deleted = xclaw_moving::delete(api.app.db(), &owner).await?;
    api.app.jobs().unschedule_tasks(&owner).await;
    Ok(Json(Deletion { ok: true, deleted, linked_data_kept }))
}
