//! `/api/investment/reports`, in the shapes that the Python XClaw's clients know.

use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::ToolContext;
use xclaw_core::ports::Outgoing;
use xclaw_core::{OwnerId, id};
use xclaw_research::reports::{Report, Standing, Wanted};

use super::caller::Caller;
use super::chat::prefers_async;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};
use super::sessions::utc;
use super::watchlist::{ChatId, owner};
use super::{Api, Deadline};

/// For a server, which has no deadline. It is longer than a report may take.
const LONGEST_WAIT: Duration = Duration::from_secs(900);
const POLL: Duration = Duration::from_millis(250);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// A session's `id`, or the `chat_id` of `/api/chat`. Required.
    chat_id: Option<String>,
    /// From 1 to 50. The default is 20.
    limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// A session's `id`, or the `chat_id` of `/api/chat`. The default is `web_default`.
    chat_id: Option<String>,
}

#[derive(Deserialize, Serialize, ToSchema)]
pub(super) struct NewReport {
    chat_id: ChatId,
    /// `CN`, `HK` or `US`. The default is all of them.
    market: Option<String>,
    /// The default is the holdings and the watchlist.
    symbols: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ReportRow {
    id: u64,
    chat_id: ChatId,
    report_type: &'static str,
    title: String,
    summary: String,
    content_markdown: String,
    symbol_count: usize,
    /// `manual`, `chat` or `schedule`.
    trigger_source: String,
    /// `YYYY-MM-DD HH:MM:SS` in UTC.
    created_at: String,
}

impl ReportRow {
    fn of(report: Report, chat_id: &ChatId) -> Self {
        Self {
            id: report.id,
            chat_id: chat_id.clone(),
            report_type: "daily_watchlist",
            title: report.title,
            summary: report.summary,
            content_markdown: report.content_markdown,
            symbol_count: report.symbol_count,
            trigger_source: report.trigger_source,
            created_at: utc(report.created_at),
        }
    }
}

#[derive(Serialize, ToSchema)]
struct PendingReport {
    id: u64,
    status: &'static str,
}

/// List reports, newest first
#[utoipa::path(
    get,
    path = "/api/investment/reports",
    operation_id = "list_reports",
    tag = "investment",
    params(Listing),
    responses((status = 200, body = Vec<ReportRow>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(listing): Params<Listing>,
) -> Result<Json<Vec<ReportRow>>, ApiError> {
    let limit = listing.limit.unwrap_or(20);
    if !(1..=Report::KEPT).contains(&limit) {
        let why = format!("Input should be from 1 to {}", Report::KEPT);
        return Err(ApiError::invalid("value_error", &["query", "limit"], why));
    }
    let (chat_id, home) = home(&api, &caller, listing.chat_id).await?;
    let reports = api.app.0.research.reports(&home).await?.into_iter().take(limit);
    Ok(Json(reports.map(|report| ReportRow::of(report, &chat_id)).collect()))
}

/// Get a report
#[utoipa::path(
    get,
    path = "/api/investment/reports/{id}",
    operation_id = "get_report",
    tag = "investment",
    params(("id" = u64, Path), Whose),
    responses(
        (status = 200, body = ReportRow),
        (status = 202, body = PendingReport, description = "It is still being made"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn show(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u64>,
    Params(whose): Params<Whose>,
) -> Result<Response, ApiError> {
    let (chat_id, home) = home(&api, &caller, whose.or_default()).await?;
    answer(api.app.0.research.standing(&home, id).await?, id, &chat_id)
}

/// Get a report as a web page
#[utoipa::path(
    get,
    path = "/api/investment/reports/{id}/html",
    operation_id = "get_report_page",
    tag = "investment",
    params(("id" = u64, Path), Whose),
    responses((status = 200, body = String, content_type = "text/html"), (status = "default", body = Problem)),
)]
pub(super) async fn page(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u64>,
    Params(whose): Params<Whose>,
) -> Result<Response, ApiError> {
    let (_, home) = home(&api, &caller, whose.or_default()).await?;
    let page = api.app.0.research.report_page(&home, id).await?;
    let policy = format!("{}; frame-ancestors 'self'; sandbox", Report::POLICY);
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "private, no-store"),
    ];
    Ok((headers, Html(page.ok_or_else(|| ApiError::not_found("report"))?)).into_response())
}

/// Get what a report's page shows, as data
#[utoipa::path(
    get,
    path = "/api/investment/reports/{id}/findings",
    operation_id = "get_report_findings",
    tag = "investment",
    params(("id" = u64, Path), Whose),
    responses((status = 200, body = Object), (status = "default", body = Problem)),
)]
pub(super) async fn findings(
    State(api): State<Api>,
    caller: Caller,
    Segment(id): Segment<u64>,
    Params(whose): Params<Whose>,
) -> Result<Json<Value>, ApiError> {
    let (_, home) = home(&api, &caller, whose.or_default()).await?;
    let report = api.app.0.research.report(&home, id).await?;
    Ok(Json(report.ok_or_else(|| ApiError::not_found("report"))?.findings))
}

/// Make a report
#[utoipa::path(
    post,
    path = "/api/investment/reports/run",
    operation_id = "run_report",
    tag = "investment",
    request_body = NewReport,
    params(
        ("Idempotency-Key" = Option<String>, Header, description = "A retry with the same key and body is the same report"),
        ("Prefer" = Option<String>, Header, description = "`respond-async` answers 202 at once"),
    ),
    responses(
        (status = 200, body = ReportRow),
        (status = 202, body = PendingReport, description = "It goes on; poll the `Location`"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn run(
    State(api): State<Api>,
    caller: Caller,
    deadline: Option<Extension<Deadline>>,
    headers: HeaderMap,
    JsonBody(new): JsonBody<NewReport>,
) -> Result<Response, ApiError> {
    let app = &api.app;
    let unavailable = |why: &str| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why);
    let speaker = owner(&api, &caller, &new.chat_id, "body").await?;
    api.require("investment_report")?;
    let market = json!(new.market.as_ref().map(|market| market.trim().to_uppercase()));
    let market = serde_json::from_value(market).map_err(|_| {
        ApiError::invalid("value_error", &["body", "market"], "Input should be CN, HK or US")
    })?;
    caller.spend(&api).await?;
    let mut context = ToolContext::of(speaker, app.db().clone()).await?;
    if let Some(key) = headers.get("idempotency-key").filter(|key| !key.is_empty()) {
        let key = String::from_utf8_lossy(key.as_bytes());
        context.call = id::digest(&[&context.speaker.key(), &key, &json!(new).to_string()]);
    }
    let wanted = Wanted { symbols: new.symbols.unwrap_or_default(), market };
    let order = app.0.research.order_report(&context, wanted).await.map_err(|error| match error
        .data["error"]
        .is_string()
    {
        true => ApiError::invalid("value_error", &["body", "symbols"], error.text),
        false => unavailable(&error.text),
    })?;
    app.0.queue.send(&Outgoing::json(&order.call, &order.call, &order)).await.map_err(|error| {
        tracing::error!(%error, "a report could not be queued");
        unavailable("The queue is unavailable; the server's log has the cause")
    })?;

    let wait = if prefers_async(&headers) { Duration::ZERO } else { LONGEST_WAIT };
    let until = deadline.iter().map(|it| it.0.0).fold(Instant::now() + wait, Instant::min);
    loop {
        let standing = app.0.research.standing(&context.owner, order.report).await?;
        let patient = Instant::now() + POLL < until && !app.0.closing.is_cancelled();
        if !(patient && matches!(standing, Some(Standing::Pending))) {
            return answer(standing, order.report, &new.chat_id);
        }
        tokio::time::sleep(POLL).await;
    }
}

impl Whose {
    fn or_default(self) -> Option<String> {
        self.chat_id.or_else(|| Some(OwnerId::DEFAULT_CHAT_ID.into()))
    }
}

async fn home(
    api: &Api,
    caller: &Caller,
    chat_id: Option<String>,
) -> Result<(ChatId, OwnerId), ApiError> {
    let chat_id = ChatId::of_query(chat_id)?;
    let home = api.app.home(&owner(api, caller, &chat_id, "query").await?).await?;
    Ok((chat_id, home))
}

fn answer(standing: Option<Standing>, id: u64, chat_id: &ChatId) -> Result<Response, ApiError> {
    match standing.ok_or_else(|| ApiError::not_found("report"))? {
        Standing::Ready(report) => Ok(Json(ReportRow::of(*report, chat_id)).into_response()),
        Standing::Failed(why) => Err(ApiError::new(StatusCode::FAILED_DEPENDENCY, why)),
        Standing::Pending => {
            let chat_id = match chat_id {
                ChatId::Session(id) => id.to_string(),
                ChatId::Named(name) => {
                    url::form_urlencoded::byte_serialize(name.as_bytes()).collect()
                }
            };
            let location = format!("/api/investment/reports/{id}?chat_id={chat_id}");
            let body = Json(PendingReport { id, status: "pending" });
            Ok((StatusCode::ACCEPTED, [(header::LOCATION, location)], body).into_response())
        }
    }
}
