//! A built function, with Lambda's side of its runtime API.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::routing::{get, post};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::{Child, Command};
use tokio::sync::{Mutex, mpsc};
use xclaw_testkit::Server;

use crate::account::Variables;

pub(crate) struct Function {
    child: Child,
    events: mpsc::UnboundedSender<String>,
    responses: mpsc::UnboundedReceiver<(Instant, String)>,
    /// When the first bytes of the last response arrived.
    pub responded: Instant,
    log: NamedTempFile,
    _surroundings: (Server, TempDir),
}

/// Where `cargo lambda build` puts a function.
pub(crate) fn binary(name: &str) -> PathBuf {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("lambda");
    let path = built.join(name).join("bootstrap");
    assert!(path.exists(), "{} is not built; see docs/performance.md", path.display());
    path
}

impl Function {
    pub(crate) async fn start(name: &str, variables: &Variables) -> Self {
        let (events, waiting) = mpsc::unbounded_channel::<String>();
        let waiting = Arc::new(Mutex::new(waiting));
        let next = move || async move {
            let event = waiting.lock().await.recv().await.unwrap_or_default();
            ([("lambda-runtime-aws-request-id", "1"), ("lambda-runtime-deadline-ms", "0")], event)
        };
        let (respond, responses) = mpsc::unbounded_channel();
        let outcome = move |body: Body| async move {
            let (began, body) = (Instant::now(), to_bytes(body, usize::MAX).await.unwrap());
            respond.send((began, String::from_utf8(body.into()).unwrap())).unwrap();
        };
        let router = Router::new()
            .route("/2018-06-01/runtime/invocation/next", get(next))
            .route("/2018-06-01/runtime/invocation/1/{outcome}", post(outcome));
        let runtime = Server::start(router).await;

        let (home, log) = (TempDir::new().unwrap(), NamedTempFile::new().unwrap());
        let output = || log.as_file().try_clone().unwrap();
        let mut command = Command::new(binary(name));
        command.env_clear().envs(variables).current_dir(&home).kill_on_drop(true).envs([
            ("AWS_LAMBDA_RUNTIME_API", runtime.url()),
            ("AWS_LAMBDA_FUNCTION_NAME", name),
            ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
        ]);
        let child = command.stdout(output()).stderr(output()).spawn().unwrap();
        Self {
            child,
            events,
            responses,
            responded: Instant::now(),
            log,
            _surroundings: (runtime, home),
        }
    }

    /// The whole response, streamed or not.
    pub(crate) async fn invoke(&mut self, event: &Value) -> String {
        self.events.send(event.to_string()).unwrap();
        let (began, response) = tokio::select! {
            response = self.responses.recv() => response.unwrap(),
            status = self.child.wait() => panic!("the function ended: {status:?}\n{}", self.log()),
        };
        self.responded = began;
        response
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) async fn end(mut self) {
        self.child.kill().await.unwrap();
    }
}
