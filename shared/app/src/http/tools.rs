//! `POST /api/tools/{name}`: any tool, with no model.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::{Output, ToolContext, ToolError, ToolOutcome};
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, text};

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment, idempotency_key};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// The owner to act for. The default is `web_default`.
    pub chat_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ToolReply {
    ok: bool,
    /// What the model would be shown.
    text: String,
    data: Value,
    /// `{id, name, title, media_type}` of each file, for `/api/files/{id}`. Absent when there are none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Option<Vec<Object>>)]
    attachments: Vec<Attachment>,
}

impl From<ToolOutcome> for ToolReply {
    fn from(ToolOutcome { ok, text, data, attachments, .. }: ToolOutcome) -> Self {
        Self { ok, text, data, attachments }
    }
}

/// For a result without files.
impl From<Result<Output, ToolError>> for ToolReply {
    fn from(result: Result<Output, ToolError>) -> Self {
        let (ok, text, data) = match result {
            Ok(output) => (true, output.text, output.data),
            Err(error) => (false, error.text, error.data),
        };
        Self { ok, text, data, attachments: Vec::new() }
    }
}

/// Run a tool
#[utoipa::path(
    post,
    path = "/api/tools/{name}",
    tag = "tools",
    params(
        ("name" = String, Path, example = "stock_quote"),
        Whose,
        ("Idempotency-Key" = Option<String>, Header, description = "A retry with it changes no stored data twice"),
    ),
    request_body(content = Object, description = "The tool's arguments", example = json!({"symbol": "600519"})),
    responses(
        (status = 200, body = ToolReply, description = "Also when the tool failed, with `ok` false"),
        (status = "default", body = Problem),
    ),
)]
pub(super) async fn run(
    State(api): State<Api>,
    caller: Caller,
    Segment(name): Segment<String>,
    Params(whose): Params<Whose>,
    headers: HeaderMap,
    JsonBody(args): JsonBody<Map<String, Value>>,
) -> Result<Json<ToolReply>, ApiError> {
    let owner = caller.owner(whose.chat_id.as_deref(), "query")?;
    if !api.app.has_tool(&name).await {
        return Err(ApiError::not_found(&format!("tool: {}", text::abridge(&name, 64))));
    }
    caller.spend(&api).await?;
    let Some(key) = idempotency_key(&headers)? else {
        return Ok(Json(api.app.run_tool(owner, &name, args).await?.into()));
    };
    let context = ToolContext::of(owner, api.app.db().clone()).await?;
    let tools = api.app.0.tools.having(&name).await;
    Ok(Json(tools.run_once(&key, &name, args, &context).await?.into()))
}

impl Api {
    /// Refuses a route whose built-in `tool` is turned off, in words that the page can show.
    pub(super) fn require(&self, tool: &str) -> Result<(), ApiError> {
        let refuse = |why| Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why));
        self.app.why_off(tool).map_or(Ok(()), refuse)
    }

    /// Runs a built-in tool for a route that only reads, and so spends none of the rate limit.
    pub(super) async fn read(
        &self,
        owner: OwnerId,
        tool: &str,
        args: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Result<Json<ToolReply>, ApiError> {
        self.require(tool)?;
        let args = args.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Ok(Json(self.app.run_tool(owner, tool, args).await?.into()))
    }
}
