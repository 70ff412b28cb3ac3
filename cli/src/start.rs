//! `xclaw start`: the HTTP API, the chat platforms, the queues' consumer and the timer, in one process.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use xclaw_app::http::{self, Access, Surface};
use xclaw_core::{Secret, id};

use crate::signals::Signals;
use crate::{files, import, open};

/// With `LAST_RESPONSES` it stays under the ten seconds after which Docker kills a container.
const GRACE: Duration = Duration::from_secs(6);
const LAST_RESPONSES: Duration = Duration::from_secs(2);
const TOKEN_FILE: &str = "web_auth_token";

pub(crate) async fn run(config: &Path) -> Result<ExitCode> {
    let mut signals = Signals::catch()?;
    let config = open::config(config).await?;
    let settings = &config.settings;
    let (host, port, level) = (settings.web.host.clone(), settings.web.port, settings.log_level);
    let listener =
        TcpListener::bind((host.trim_matches(['[', ']']), port)).await.with_context(|| {
            format!("cannot listen on {host}:{port}; check `web_host` and `web_port`")
        })?;
    let address = listener.local_addr()?;
    let app = open::app(config, level).await?;

    let settings = app.settings();
    import::python::announce(settings);
    let access = match Access::for_server(&app, address.ip().to_canonical().is_loopback()) {
        Some(access) => access,
        None => Access::token(kept_token(&settings.storage.data_dir.join(TOKEN_FILE))?),
    };
    if !settings.model.is_configured() {
        tracing::warn!(
            "no model is configured, so only quick commands and tools work; run `xclaw setup`"
        );
    }
    app.greet_mcp_servers();
    let router = http::router(app.clone(), Surface::Server, access).merge(app.webhooks());
    let (stop_listening, stopped) = oneshot::channel::<()>();
    // Without this, each piece of a streamed reply can wait 40 ms for the one before it.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(async move { drop(stopped.await) });
    let serving = tokio::spawn(serving.into_future());
    eprintln!("XClaw is listening on http://{address} (API reference at /docs)");

    tokio::select! {
        never = app.consume_queues() => match never {},
        never = app.listen_to_platforms() => match never {},
        never = app.jobs().keep_time() => match never {},
        _ = signals.next() => {}
    }
    tracing::info!(
        "stopping: running turns have {} s to end; signal again to save them now",
        GRACE.as_secs()
    );
    drop(stop_listening);
    tokio::select! {
        () = app.shut_down(GRACE) => {}
        _ = signals.next() => app.shut_down(Duration::ZERO).await,
    }
    let _ = tokio::time::timeout(LAST_RESPONSES, serving).await;
    Ok(ExitCode::SUCCESS)
}

/// The token of a server that others can reach and that was given none. It is shown only when made.
fn kept_token(file: &Path) -> Result<Secret> {
    match std::fs::read_to_string(file) {
        Ok(token) if !token.trim().is_empty() => {
            tracing::info!(
                "`web_auth_token` is not set, so the token is the one in {}",
                file.display()
            );
            return Ok(Secret::new(token.trim()));
        }
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(error).with_context(|| format!("cannot read {}", file.display()));
        }
        Ok(_) | Err(_) => {}
    }
    let token = id::token()?;
    files::write_private(file, format!("{token}\n").as_bytes())?;
    eprintln!(
        "Other machines can reach this address and `web_auth_token` is not set, so a token was made.\n\
         It is kept in {} and will not be shown again:\n\n    {token}\n",
        file.display()
    );
    Ok(Secret::new(token))
}
