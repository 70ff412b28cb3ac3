//! `/api/usage`: the tokens spent, and the budgets.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::IntoParams;
use xclaw_core::repo::usage::{self, Usage};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;

const DAYS: usize = 30;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    chat_id: Option<String>,
}

#[derive(Serialize)]
struct Day {
    date: Date,
    tokens: u64,
    #[serde(flatten)]
    usage: Usage,
}

impl Day {
    fn new(date: Date, usage: Usage) -> Self {
        Self { date, tokens: usage.tokens(), usage }
    }
}

/// Show the model usage of the last 30 days
#[utoipa::path(
    get,
    path = "/api/usage",
    tag = "service",
    operation_id = "show_usage",
    params(Whose),
    responses(
        (status = 200, body = Object, description = "`days` from today backwards, `budget`, `timezone`, and for the administrator `deployment`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn show(
    State(api): State<Api>,
    caller: Caller,
    Params(Whose { chat_id }): Params<Whose>,
) -> Result<Json<Value>, ApiError> {
    let owner = caller.owner(chat_id.as_deref(), "query")?;
    let (db, settings, today) = (api.app.db(), api.app.settings(), api.app.0.engine.today());
    let used = BTreeMap::from_iter(usage::days(db, &owner).await?);
    let day = |date| Day::new(date, used.get(&date).copied().unwrap_or_default());
    let days: Vec<_> = today.series((-1).days()).take(DAYS).map(day).collect();
    let deployment = match caller.principal.is_administrator() {
        true => json!({
            "today": Day::new(today, usage::of_deployment(db, today).await?),
            "budget": settings.agent.total_daily_token_budget,
        }),
        false => Value::Null,
    };
    Ok(Json(json!({
        "days": days,
        "budget": settings.agent.daily_token_budget,
        "timezone": settings.timezone.iana_name(),
        "deployment": deployment,
    })))
}
