//! The chat routes behind a streaming Function URL. Turns run here.

use std::process::ExitCode;

use xclaw_app::http::Surface;
use xclaw_functions::{http, run};

#[tokio::main]
async fn main() -> ExitCode {
    run(async |app| {
        lambda_http::run_with_streaming_response(http::router(app, Surface::ChatFunction, None))
            .await
    })
    .await
}
