//! The app's router behind API Gateway or a Function URL.

use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use lambda_http::RequestExt;
use lambda_http::request::RequestContext;
use tracing::Instrument;
use xclaw_app::App;
use xclaw_app::http::{Access, Deadline, Peer, Surface};

use crate::deadline;

/// An HTTP API waits no longer, whatever the function's own timeout.
pub const GATEWAY_LIMIT: Duration = Duration::from_secs(30);

/// `limit` is how long whatever stands in front of the function waits for it.
pub fn router(app: App, surface: Surface, limit: Option<Duration>) -> Router {
    let access = Access::for_function(app.settings());
    xclaw_app::http::router(app, surface, access)
        .layer(middleware::from_fn_with_state(limit, with_invocation))
}

async fn with_invocation(
    State(limit): State<Option<Duration>>,
    mut request: Request,
    next: Next,
) -> Response {
    let source = match request.request_context_ref() {
        Some(RequestContext::ApiGatewayV2(context)) => context.http.source_ip.as_deref(),
        Some(RequestContext::ApiGatewayV1(context)) => context.identity.source_ip.as_deref(),
        _ => None,
    };
    if let Some(address) = source.and_then(|address| address.parse().ok()) {
        request.extensions_mut().insert(Peer(address));
    }
    let Some(context) = request.lambda_context_ref() else { return next.run(request).await };
    let span = xclaw_start::span(context);
    if let Some(deadline) = deadline::of(context, limit) {
        request.extensions_mut().insert(Deadline(deadline));
    }
    next.run(request).instrument(span).await
}
