//! `POST /api/doctor`: the checks of `xclaw doctor --online`, from where the product runs.

use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use tokio::time::Instant;

use super::caller::Administrator;
use super::error::Problem;
use super::{Api, Deadline};
use crate::doctor::{Depth, Examination};

/// A gateway waits 30 seconds, a cold start included.
const PATIENCE: Duration = Duration::from_secs(20);

/// Try the store, the models, the chat platforms, the data sources and web search
#[utoipa::path(
    post,
    path = "/api/doctor",
    tag = "service",
    operation_id = "run_doctor",
    responses(
        (status = 200, body = Examination, description = "Also when checks fail"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn run(
    State(api): State<Api>,
    _: Administrator,
    deadline: Option<Extension<Deadline>>,
) -> Json<Examination> {
    let until = Instant::now() + PATIENCE;
    let until = deadline.map_or(until, |deadline| until.min(deadline.0.0));
    Json(Box::pin(api.app.examine(Depth::Online { until: Some(until) })).await)
}
