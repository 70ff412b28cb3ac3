//! `xclaw start`: the HTTP API, the chat platforms, the queues' consumer and the timer, in one process.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Extension;
use axum::extract::Request;
use axum::handler::HandlerWithoutStateExt;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tower_service::Service;
use xclaw_app::App;
use xclaw_app::http::{self, Setup, Surface};
use xclaw_core::{SystemClock, logging};
use xclaw_local::LogFiles;
use xclaw_shell::Shell;

use crate::signals::Signals;
use crate::{import, open, setup, tokens};

/// With `LAST_RESPONSES` it stays under the ten seconds after which Docker kills a container.
const GRACE: Duration = Duration::from_secs(6);
const LAST_RESPONSES: Duration = Duration::from_secs(2);

/// Beside the data folder, since no command may touch that.
fn shell_folder(data_dir: &Path) -> Result<PathBuf> {
    let mut name = data_dir.canonicalize().unwrap_or_else(|_| data_dir.into()).into_os_string();
    name.push("-shell");
    let folder = PathBuf::from(name);
    std::fs::create_dir_all(&folder)
        .and_then(|()| folder.canonicalize())
        .with_context(|| format!("cannot create {}, which `bash_enabled` needs", folder.display()))
}

pub(crate) async fn run(file: &Path) -> Result<ExitCode> {
    let mut signals = Signals::catch()?;
    let mut config = open::config(file).await?;
    let settings = &config.settings;
    let (host, port, level) = (settings.web.host.clone(), settings.web.port, settings.log_level);
    let listener =
        TcpListener::bind((host.trim_matches(['[', ']']), port)).await.with_context(|| {
            format!("cannot listen on {host}:{port}; check `web_host` and `web_port`")
        })?;
    let address = listener.local_addr()?;
    let files = LogFiles::new(&settings.storage.data_dir);
    logging::copy_to(move |line| files.append(line));
    let ports = open::foundation(settings, level).await?;
    if settings.shell.in_chat {
        let shell = Shell::new(shell_folder(&settings.storage.data_dir)?, settings);
        config = config.with_shell(shell.confirming_all());
    }
    let settings = &config.settings;
    let mut app = App::new(config.clone(), ports.clone(), Arc::new(SystemClock));

    import::python::announce(settings);
    let (access, advice) = tokens::access(&app, address)?;
    if !settings.model.is_configured() {
        tracing::warn!(
            "no model is configured, so only quick commands and tools work; choose one on the page, or run `xclaw setup`"
        );
    }
    let (asking, mut requests) = mpsc::channel(1);
    let routes = |app: &App| {
        app.greet_mcp_servers();
        let api = http::router(app.clone(), Surface::Server, access.clone());
        api.layer(Extension(Setup(asking.clone()))).merge(app.webhooks())
    };
    let (switch, current) = watch::channel(routes(&app));
    let router = move |request: Request| {
        let mut routes = current.borrow().clone();
        async move { routes.call(request).await }
    };
    let (stop_listening, stopped) = oneshot::channel::<()>();
    // Without this, each piece of a streamed reply can wait 40 ms for the one before it.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(async move { drop(stopped.await) });
    let serving = tokio::spawn(serving.into_future());
    tracing::info!(version = env!("CARGO_PKG_VERSION"), %address, "started");
    eprintln!("XClaw is listening on http://{address} (API reference at /docs)");

    if let Some(advice) = advice {
        eprintln!("{advice}");
    }

    // A new model gets a new app on the same store and socket. The old one hands its turns over as
    // any process that stops does.
    let mut retiring = JoinSet::new();
    loop {
        let (changed, reply) = tokio::select! {
            never = app.consume_queues() => match never {},
            never = app.listen_to_platforms() => match never {},
            never = app.jobs().keep_time() => match never {},
            Some(change) = setup::page::next_model(file, &config, &mut requests) => change,
            _ = signals.next() => break,
        };
        config = changed;
        logging::conceal(&config.settings.redactor);
        let new = App::new(config.clone(), ports.clone(), Arc::new(SystemClock));
        drop(switch.send_replace(routes(&new)));
        let old = std::mem::replace(&mut app, new);
        retiring.spawn(async move { old.shut_down(GRACE).await });
        tracing::info!("the model is now {}", config.settings.model.model);
        drop(reply.send(Ok(())));
    }
    drop(requests);
    tracing::info!(
        "stopping: running turns have {} s to end; signal again to save them now",
        GRACE.as_secs()
    );
    drop(stop_listening);
    tokio::select! {
        () = app.shut_down(GRACE) => {}
        _ = signals.next() => app.shut_down(Duration::ZERO).await,
    }
    retiring.join_all().await;
    let _ = tokio::time::timeout(LAST_RESPONSES, serving).await;
    Ok(ExitCode::SUCCESS)
}
