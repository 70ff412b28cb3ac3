//! The HTTP API. The local server and the Lambdas mount the same router.

mod access;
mod caller;
mod chat;
mod docs;
mod doctor;
mod error;
mod files;
mod history;
mod input;
mod ledger;
mod listings;
mod market;
mod mcp;
mod memory;
mod owner;
mod record;
mod reports;
mod service;
mod sessions;
mod setup;
mod skills;
mod statements;
mod stream;
mod tasks;
mod tools;
mod turns;
mod upload;
mod usage;
mod watchlist;
mod wxmp;

use std::net::IpAddr;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::routing::get;
use tokio::time::Instant;
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::access::Access;
use self::error::ApiError;
pub use self::setup::{ModelChoice, Setup, SetupError, SetupReply};
use crate::App;
use crate::chat::Place;

/// Front ends under development, as in the Python XClaw.
const CORS_ORIGINS: [&str; 2] = ["http://localhost:3000", "http://127.0.0.1:3000"];
const TURN_ID: HeaderName = HeaderName::from_static("x-turn-id");

/// Which process serves the routes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Surface {
    /// Every route, with turns run in place.
    Server,
    /// The chat routes, run in place.
    ChatFunction,
    /// Every route but `/mcp`, with turns left to the worker.
    ApiFunction,
    /// `/mcp` alone.
    McpFunction,
}

/// A request extension: the other end of the connection. Without it, axum's `ConnectInfo` is used.
#[derive(Clone, Copy, Debug)]
pub struct Peer(pub IpAddr);

/// A request extension: when a turn must be let go, leaving time to save it and respond.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(pub Instant);

#[derive(Clone)]
struct Api {
    app: App,
    access: Access,
    place: Place,
}

pub fn router(app: App, surface: Surface, access: Access) -> Router {
    if let Some(why) = access.refusal() {
        return Router::new()
            .fallback(move || async move { ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why) });
    }
    let not_found = || async { ApiError::new(StatusCode::NOT_FOUND, "Not Found") };
    if !app.settings().web.enabled {
        return Router::new().route("/health", get(service::health)).fallback(not_found);
    }
    let chat_routes = OpenApiRouter::new()
        .routes(routes!(service::health))
        .routes(routes!(chat::chat))
        .routes(routes!(stream::stream))
        .routes(routes!(turns::show, turns::cancel))
        .routes(routes!(files::download));
    let router = match surface {
        Surface::ChatFunction => chat_routes.split_for_parts().0,
        Surface::McpFunction => Router::new(),
        Surface::Server | Surface::ApiFunction => docs::mount(
            chat_routes
                .routes(routes!(sessions::list, sessions::create))
                .routes(routes!(sessions::update, sessions::delete))
                .routes(routes!(history::messages))
                .routes(routes!(history::current_turn))
                .routes(routes!(history::export))
                .routes(routes!(owner::delete))
                .routes(routes!(service::config))
                .routes(routes!(service::me))
                .routes(routes!(setup::choose))
                .routes(routes!(doctor::run))
                .routes(routes!(usage::show))
                .routes(routes!(watchlist::list, watchlist::add))
                .routes(routes!(watchlist::remove))
                .routes(routes!(market::watched))
                .routes(routes!(market::quote))
                .routes(routes!(market::candles))
                .routes(routes!(record::show))
                .routes(routes!(tasks::list, tasks::create))
                .routes(routes!(tasks::cancel))
                .routes(routes!(tasks::pause))
                .routes(routes!(tasks::resume))
                .routes(routes!(tasks::run))
                .routes(routes!(listings::alerts))
                .routes(routes!(listings::briefs))
                .routes(routes!(listings::targets))
                .routes(routes!(memory::show))
                .routes(routes!(memory::write_notes))
                .routes(routes!(memory::edit, memory::forget))
                .routes(routes!(reports::list))
                .routes(routes!(reports::run))
                .routes(routes!(reports::show))
                .routes(routes!(reports::page))
                .routes(routes!(reports::findings))
                .routes(routes!(skills::list, skills::install))
                .routes(routes!(skills::remove))
                .routes(routes!(statements::import))
                .routes(routes!(ledger::list))
                .routes(routes!(files::upload, files::list, files::remove))
                .routes(routes!(wxmp::login))
                .routes(routes!(tools::run)),
        ),
    };
    let router = match surface {
        Surface::Server | Surface::McpFunction => router.merge(mcp::routes(&app)),
        Surface::ChatFunction | Surface::ApiFunction => router,
    };
    let cors = CorsLayer::new()
        .allow_origin(CORS_ORIGINS.map(HeaderValue::from_static))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .allow_credentials(true)
        .expose_headers([TURN_ID, header::LOCATION, header::RETRY_AFTER]);
    let place = if surface == Surface::ApiFunction { Place::Worker } else { Place::Here };
    router
        .fallback(not_found)
        .method_not_allowed_fallback(|| async {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "Method Not Allowed")
        })
        .layer(cors)
        .with_state(Api { app, access, place })
}
