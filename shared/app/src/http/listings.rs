//! What three tools list, as reads that do not count against the rate limit.

use axum::Json;
use axum::extract::State;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::Params;
use super::tools::{ToolReply, Whose};

macro_rules! listing {
    ($name:ident, $summary:literal, $path:literal, $tool:literal) => {
        #[utoipa::path(
            get,
            path = $path,
            summary = $summary,
            tag = "investment",
            params(Whose),
            responses((status = 200, body = ToolReply), (status = "default", body = Problem)),
        )]
        pub(super) async fn $name(
            State(api): State<Api>,
            caller: Caller,
            Params(whose): Params<Whose>,
        ) -> Result<Json<ToolReply>, ApiError> {
            let owner = caller.owner(whose.chat_id.as_deref(), "query")?;
            api.read(owner, $tool, [("action", "list".into())]).await
        }
    };
}

listing!(alerts, "List price alerts", "/api/investment/alerts", "price_alert");
listing!(briefs, "List subscriptions to briefs", "/api/investment/briefs", "market_push");
listing!(targets, "List push targets, with keys masked", "/api/push-targets", "push_target");
