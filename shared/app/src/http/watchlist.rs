//! `/api/investment/watchlist`, in the shapes that the Python XClaw's clients know.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Map;
use utoipa::{IntoParams, ToSchema};
use xclaw_agent::ToolOutcome;
use xclaw_core::OwnerId;
use xclaw_core::repo::sessions::{self, SessionId};
use xclaw_finance::{Market, Spelling, Symbol};
use xclaw_portfolio::watchlist::Watchlist;

use super::Api;
use super::caller::Caller;
use super::error::{ApiError, Problem};
use super::input::{JsonBody, Params, Segment};
use super::sessions::{Done, utc};

const TOOL: &str = "watchlist_manage";

/// A session's `id`, or the `chat_id` of `/api/chat`.
#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(untagged, expecting = "a session's id, or the text of a chat_id")]
pub(super) enum ChatId {
    Session(u64),
    Named(String),
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// A session's `id`, or the `chat_id` of `/api/chat`. Required.
    chat_id: Option<String>,
    /// `CN`, `HK` or `US`, for a symbol whose form does not tell.
    market: Option<String>,
}

impl ChatId {
    pub(super) fn of_query(text: Option<String>) -> Result<ChatId, ApiError> {
        let missing = || ApiError::invalid("missing", &["query", "chat_id"], "Field required");
        let text = text.ok_or_else(missing)?;
        let number = text.parse::<u64>().ok().filter(|id| id.to_string() == text);
        Ok(number.map_or(ChatId::Named(text), ChatId::Session))
    }
}

#[derive(Deserialize, ToSchema)]
pub(super) struct NewWatch {
    chat_id: ChatId,
    /// A code, a name or pinyin initials.
    symbol: String,
    market: Option<String>,
    name: Option<String>,
    notes: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Watched {
    id: u64,
    chat_id: ChatId,
    /// The bare code, unless that would mean another security in `market`.
    symbol: String,
    #[schema(value_type = String)]
    market: Market,
    name: Option<String>,
    notes: Option<String>,
    /// `YYYY-MM-DD HH:MM:SS` in UTC.
    added_at: String,
}

/// List a watchlist, without quotes
#[utoipa::path(
    get,
    path = "/api/investment/watchlist",
    operation_id = "list_watchlist",
    tag = "investment",
    params(Whose),
    responses((status = 200, body = Vec<Watched>), (status = "default", body = Problem)),
)]
pub(super) async fn list(
    State(api): State<Api>,
    caller: Caller,
    Params(whose): Params<Whose>,
) -> Result<Json<Vec<Watched>>, ApiError> {
    let chat_id = ChatId::of_query(whose.chat_id)?;
    let home = api.app.home(&owner(&api, &caller, &chat_id, "query").await?).await?;
    let list = Watchlist::load(api.app.db(), &home).await?;
    let rows = list.entries().iter().map(|entry| Watched {
        id: entry.id,
        chat_id: chat_id.clone(),
        symbol: shortest(&entry.symbol),
        market: entry.symbol.market(),
        name: entry.name.clone(),
        notes: entry.notes.clone(),
        added_at: utc(entry.added_at),
    });
    Ok(Json(rows.collect()))
}

/// Add a security to a watchlist
#[utoipa::path(
    post,
    path = "/api/investment/watchlist",
    operation_id = "add_to_watchlist",
    tag = "investment",
    request_body = NewWatch,
    responses((status = 200, body = Done), (status = "default", body = Problem)),
)]
pub(super) async fn add(
    State(api): State<Api>,
    caller: Caller,
    JsonBody(new): JsonBody<NewWatch>,
) -> Result<Json<Done>, ApiError> {
    let owner = owner(&api, &caller, &new.chat_id, "body").await?;
    let args = [
        ("action", Some("add".into())),
        ("symbol", Some(new.symbol)),
        ("market", new.market.map(|market| market.trim().to_uppercase())),
        ("name", new.name),
        ("notes", new.notes),
    ];
    done(manage(&api, &caller, owner, args).await?, "body")
}

/// Remove a security from a watchlist
#[utoipa::path(
    delete,
    path = "/api/investment/watchlist/{symbol}",
    operation_id = "remove_from_watchlist",
    tag = "investment",
    params(("symbol" = String, Path), Whose),
    responses((status = 200, body = Done, description = "`ok` says whether it was there"), (status = "default", body = Problem)),
)]
pub(super) async fn remove(
    State(api): State<Api>,
    caller: Caller,
    Segment(symbol): Segment<String>,
    Params(whose): Params<Whose>,
) -> Result<Json<Done>, ApiError> {
    let owner = owner(&api, &caller, &ChatId::of_query(whose.chat_id)?, "query").await?;
    let market = whose.market.map(|market| market.trim().to_uppercase());
    let args = [("action", Some("remove".into())), ("symbol", Some(symbol)), ("market", market)];
    done(manage(&api, &caller, owner, args).await?, "query")
}

/// A number that is not one of the caller's own sessions is a `chat_id` like any other, since the
/// chat need not exist.
pub(super) async fn owner(
    api: &Api,
    caller: &Caller,
    chat_id: &ChatId,
    part: &'static str,
) -> Result<OwnerId, ApiError> {
    match chat_id {
        ChatId::Named(name) => caller.owner(Some(name), part),
        ChatId::Session(id) => {
            match sessions::find(api.app.db(), &caller.principal, SessionId(*id)).await? {
                Some(session) => {
                    caller.owner(Some(&api.app.settings().web.chat_id(&session.value.owner)), part)
                }
                None => caller.owner(Some(&id.to_string()), part),
            }
        }
    }
}

async fn manage<const N: usize>(
    api: &Api,
    caller: &Caller,
    owner: OwnerId,
    args: [(&str, Option<String>); N],
) -> Result<ToolOutcome, ApiError> {
    api.require(TOOL)?;
    caller.spend(api).await?;
    let args: Map<_, _> = args
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.into())))
        .collect();
    Ok(api.app.run_tool(owner, TOOL, args).await?)
}

fn done(outcome: ToolOutcome, part: &'static str) -> Result<Json<Done>, ApiError> {
    match outcome.data["error"].as_str() {
        _ if outcome.ok => Ok(Json(Done { ok: true })),
        Some("absent") => Ok(Json(Done { ok: false })),
        Some("full") => Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, outcome.text)),
        Some("unavailable" | "unconfirmed") => {
            Err(ApiError::new(StatusCode::BAD_GATEWAY, outcome.text))
        }
        _ => Err(ApiError::invalid("value_error", &[part], outcome.text)),
    }
}

fn shortest(symbol: &Symbol) -> String {
    match Spelling::read(symbol.code(), symbol.market()) {
        Ok(
            Spelling::Exact(read) | Spelling::Letters(read) | Spelling::Shared { stock: read, .. },
        ) if read == *symbol => symbol.code().to_owned(),
        _ => symbol.to_string(),
    }
}
