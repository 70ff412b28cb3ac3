//! `/mcp` behind API Gateway. It keeps nothing between requests.

use std::process::ExitCode;

use xclaw_app::http::Surface;
use xclaw_functions::http::{self, GATEWAY_LIMIT};
use xclaw_functions::run;

#[tokio::main]
async fn main() -> ExitCode {
    run(async |app| {
        lambda_http::run(http::router(app, Surface::McpFunction, Some(GATEWAY_LIMIT))).await
    })
    .await
}
