//! `/api/investment/tasks`, in the shapes that the Python XClaw's clients know.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::ToolOutcome;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};
use super::sessions::{Done, utc};
use super::watchlist::{ChatId, owner};

const DAILY_REPORT: &str = include_str!("../../templates/daily_report.md");

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// A session's `id`, or the `chat_id` of `/api/chat`. Required, as each owner's ids start at 1.
    chat_id: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Extent {
    /// Adds the last 20 that were completed, missed or cancelled.
    include_finished: Option<bool>,
}

/// The arguments of `schedule_task`.
#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct NewTask {
    #[serde(skip_serializing)]
    chat_id: ChatId,
    description: String,
    /// A daily report if left out.
    prompt: Option<String>,
    cron_expression: Option<String>,
    run_once_at: Option<String>,
    timezone: Option<String>,
    /// `CN`, `HK` or `US`.
    trading_days: Option<String>,
    remind_only: Option<bool>,
    heartbeat: Option<bool>,
    target: Option<String>,
}

/// A task as the tools give it, with `chat_id`, and with `created_at` as `YYYY-MM-DD HH:MM:SS` in UTC.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
pub(super) struct TaskRow(Value);

impl TaskRow {
    fn of(mut task: Value, chat_id: &ChatId) -> Self {
        let created_at = task["created_at"].as_str().and_then(|at| at.parse::<Timestamp>().ok());
        task["created_at"] = created_at.map(utc).into();
        task["chat_id"] = json!(chat_id);
        Self(task)
    }
}

/// List the active and paused tasks
#[utoipa::path(
    get,
    path = "/api/investment/tasks",
    operation_id = "list_tasks",
    tag = "investment",
    params(Whose, Extent),
    responses((status = 200, body = Vec<TaskRow>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
    Params(extent): Params<Extent>,
) -> Result<Json<Vec<TaskRow>>, ApiError> {
    let chat_id = ChatId::of_query(whose.chat_id)?;
    let args = json!({ "include_finished": extent.include_finished });
    let data = data(call(&api, &caller, &chat_id, "query", "list_scheduled_tasks", args).await?)?;
    let tasks = data["tasks"].as_array().into_iter().flatten();
    Ok(Json(tasks.map(|task| TaskRow::of(task.clone(), &chat_id)).collect()))
}

/// Create a task
#[utoipa::path(
    post,
    path = "/api/investment/tasks",
    operation_id = "create_task",
    tag = "investment",
    request_body = NewTask,
    responses((status = 200, body = TaskRow), (status = "default", body = Problem)),
)]
pub(super) async fn create(
    State(api): State<Api>,
    caller: Caller,
    JsonBody(mut new): JsonBody<NewTask>,
) -> Result<Json<TaskRow>, ApiError> {
    let default = if new.remind_only == Some(true) { &new.description } else { DAILY_REPORT };
    new.prompt.get_or_insert_with(|| default.into());
    caller.spend(&api).await?;
    let outcome = call(&api, &caller, &new.chat_id, "body", "schedule_task", json!(new)).await?;
    Ok(Json(TaskRow::of(data(outcome)?, &new.chat_id)))
}

/// Cancel a task
#[utoipa::path(
    delete,
    path = "/api/investment/tasks/{id}",
    operation_id = "cancel_task",
    tag = "investment",
    params(("id" = u32, Path), Whose),
    responses((status = 200, body = Done, description = "`ok` says whether it is now cancelled"), (status = "default", body = Problem)),
)]
pub(super) async fn cancel(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u32>,
    Params(whose): Params<Whose>,
) -> Result<Json<Done>, ApiError> {
    let outcome = act(&api, &caller, whose, "cancel_scheduled_task", id).await?;
    match outcome.data["error"].as_str() {
        Some("absent" | "finished") => Ok(Json(Done { ok: false })),
        _ => data(outcome).map(|_| Json(Done { ok: true })),
    }
}

macro_rules! action {
    ($name:ident, $summary:literal, $path:literal, $tool:literal) => {
        #[utoipa::path(
                    post,
                    path = $path,
                    operation_id = $tool,
                    summary = $summary,
                    tag = "investment",
                    params(("id" = u32, Path), Whose),
                    responses((status = 200, body = Done), (status = "default", body = Problem)),
                )]
        pub(super) async fn $name(
            State(api): State<Api>,
            caller: Caller,
            Segment(id): Segment<u32>,
            Params(whose): Params<Whose>,
        ) -> Result<Json<Done>, ApiError> {
            data(act(&api, &caller, whose, $tool, id).await?).map(|_| Json(Done { ok: true }))
        }
    };
}

action!(pause, "Pause a task", "/api/investment/tasks/{id}/pause", "pause_scheduled_task");
action!(resume, "Resume a task", "/api/investment/tasks/{id}/resume", "resume_scheduled_task");
action!(run, "Queue a run of a task now", "/api/investment/tasks/{id}/run", "run_scheduled_task");

async fn act(
    api: &Api,
    caller: &Caller,
    whose: Whose,
    tool: &str,
    id: u32,
) -> Result<ToolOutcome, ApiError> {
    let chat_id = ChatId::of_query(whose.chat_id)?;
    caller.spend(api).await?;
    call(api, caller, &chat_id, "query", tool, json!({ "task_id": id })).await
}

async fn call(
    api: &Api,
    caller: &Caller,
    chat_id: &ChatId,
    part: &'static str,
    tool: &str,
    args: Value,
) -> Result<ToolOutcome, ApiError> {
    api.require(tool)?;
    let args = if let Value::Object(args) = args { args } else { Map::new() };
    Ok(api.app.run_tool(owner(api, caller, chat_id, part).await?, tool, args).await?)
}

fn data(outcome: ToolOutcome) -> Result<Value, ApiError> {
    let status = match outcome.data["error"].as_str() {
        _ if outcome.ok => return Ok(outcome.data),
        Some("absent") => StatusCode::NOT_FOUND,
        Some("finished") => StatusCode::CONFLICT,
        Some("full") => StatusCode::PAYLOAD_TOO_LARGE,
        Some("unavailable") => StatusCode::SERVICE_UNAVAILABLE,
        _ => return Err(ApiError::invalid("value_error", &["body"], outcome.text)),
    };
    Err(ApiError::new(status, outcome.text))
}
