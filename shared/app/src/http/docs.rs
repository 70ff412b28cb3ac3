//! The OpenAPI document and Swagger UI, served from the binary with nothing from a CDN.

use std::sync::Arc;

use axum::http::header;
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::get;
use axum::{Json, Router};
use utoipa::openapi::Info;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::Config;

use super::Api;
use super::error::ApiError;
use super::input::Segment;

/// `routes`, with the pages that describe them and the web page.
pub(super) fn mount(routes: OpenApiRouter<Api>) -> Router<Api> {
    let (router, mut document) = routes.split_for_parts();
    document.info = Info::new("XClaw", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("bearer", bearer);
    document.security = Some(vec![SecurityRequirement::new("bearer", Vec::<String>::new())]);

    let document = Arc::new(document);
    router
        .route("/openapi.json", get(move || async move { Json(document) }))
        .route("/docs", get(|| async { Html(include_str!("../../templates/docs.html")) }))
        .route("/docs/", get(|| async { Redirect::temporary("../docs") }))
        .route("/docs/{file}", get(asset))
        .route("/redoc", get(|| async { Redirect::temporary("docs") }))
        .merge(xclaw_page::routes())
}

async fn asset(Segment(file): Segment<String>) -> Result<impl IntoResponse, ApiError> {
    let found =
        utoipa_swagger_ui::serve(&file, Arc::new(Config::from("../openapi.json"))).ok().flatten();
    let file = found.ok_or_else(|| ApiError::not_found("file"))?;
    Ok(([(header::CONTENT_TYPE, file.content_type)], file.bytes))
}
