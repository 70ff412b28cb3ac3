//! The built functions and the pump, attached to `cargo lambda watch`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};
use xclaw_testkit::aws::{self, AwsPeers};
use xclaw_testkit::market::MarketServer;
use xclaw_testkit::model::ModelServer;

use crate::stack::Warden;

pub(crate) const TOKEN: &str = "token-for-the-lambda-suite";
pub(crate) const FUNCTIONS: [&str; 3] = ["chat", "api", "worker"];
/// Turns a hang into a failure.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Sqlite,
    /// With the secrets in SSM, as the template has them.
    Aws,
}

/// Its processes are killed when it is dropped.
pub(crate) struct Deployment {
    pub model: ModelServer,
    pub market: MarketServer,
    pub variables: BTreeMap<String, String>,
    port: u16,
    http: reqwest::Client,
    processes: Vec<Child>,
    folder: TempDir,
    /// Holds each call to AWS against the role of the function that made it.
    pub warden: Warden,
}

impl Deployment {
    /// Starts the emulator alone. `None` where the tools are missing.
    pub(crate) async fn prepare(storage: Storage, model: ModelServer) -> Option<Self> {
        Self::prepare_with(storage, model, &[]).await
    }

    /// `settings` are kept with the secrets.
    pub(crate) async fn prepare_with(
        storage: Storage,
        model: ModelServer,
        settings: &[(String, String)],
    ) -> Option<Self> {
        let Some(cargo_lambda) = std::env::var_os("TEST_CARGO_LAMBDA") else {
            assert!(std::env::var("CI").as_deref() != Ok("true"), "no cargo-lambda; use tests/run");
            return None;
        };
        let (market, folder) = (MarketServer::start().await, TempDir::new().unwrap());
        let mut secrets = vec![("API_KEY", ModelServer::KEY), ("WEB_AUTH_TOKEN", TOKEN)];
        secrets.extend(settings.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        let variable = |(key, value): (&str, &str)| (format!("XCLAW_{key}"), value.to_owned());
        let mut variables;
        match storage {
            Storage::Sqlite => {
                variables = aws::variables(market.url());
                variables.extend(secrets.into_iter().map(variable));
            }
            Storage::Aws => {
                let peers = AwsPeers::from_env()?;
                variables = peers.create().await.variables;
                variables
                    .extend([variable(("SSM_PATH", &peers.create_parameters(&secrets).await))]);
            }
        }
        let settings = [
            ("LLM_PROVIDER", "deepseek"),
            ("BASE_URL", model.url()),
            ("MARKET_RELAY_URL", market.url()),
            ("LOG_LEVEL", "debug"),
        ];
        variables.extend(settings.map(variable));

        let port = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
        let log = File::create(folder.path().join("emulator.log")).unwrap();
        let mut emulator = Command::new(cargo_lambda)
            .args(["lambda", "watch", "--only-lambda-apis", "--disable-cors"])
            .args(["--invoke-address", "127.0.0.1", "--invoke-port", &port.to_string()])
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let listening = async {
            while TcpStream::connect(("127.0.0.1", port)).await.is_err() {
                let log = folder.path().join("emulator.log");
                assert!(emulator.try_wait().unwrap().is_none(), "{:?}", fs::read_to_string(log));
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(PATIENCE, listening).await.unwrap();
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        let (processes, warden) = (vec![emulator], Warden::start().await);
        Some(Self { model, market, variables, port, http, processes, folder, warden })
    }

    pub(crate) async fn start(storage: Storage, model: ModelServer) -> Option<Self> {
        let mut deployment = Self::prepare(storage, model).await?;
        for function in FUNCTIONS {
            deployment.attach(function);
        }
        deployment.pump();
        Some(deployment)
    }

    pub(crate) fn attach(&mut self, function: &str) -> &mut Child {
        let mut command = self.command(function);
        command.envs(self.warden.watch(function, function, &self.variables));
        command.envs([
            ("AWS_LAMBDA_RUNTIME_API", &*format!("http://127.0.0.1:{}/.rt/{function}", self.port)),
            ("AWS_LAMBDA_FUNCTION_NAME", function),
            ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
        ]);
        self.processes.push_mut(command.spawn().unwrap())
    }

    pub(crate) fn pump(&mut self) {
        let pump = self.command("xclaw-pump").args(["--port", &self.port.to_string()]).spawn();
        self.processes.push(pump.unwrap());
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Without the token. The path goes through the router in the workspace's `Cargo.toml`.
    pub(crate) fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, self.url() + path)
    }

    pub(crate) fn post(&self, function: &str, path: &str) -> RequestBuilder {
        self.anonymous(Method::POST, &format!("/lambda-url/{function}{path}")).bearer_auth(TOKEN)
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        let response = self.anonymous(Method::GET, path).bearer_auth(TOKEN).send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }

    /// Hands `function` a raw event, as Lambda would.
    pub(crate) async fn invoke(&self, function: &str, event: &Value) -> Value {
        let path = format!("/2015-03-31/functions/{function}/invocations");
        let response = self.anonymous(Method::POST, &path).json(event).send().await.unwrap();
        response.json().await.unwrap()
    }

    /// All that `program` has printed.
    pub(crate) fn log(&self, program: &str) -> String {
        fs::read_to_string(self.folder.path().join(format!("{program}.log"))).unwrap_or_default()
    }

    fn command(&self, program: &str) -> Command {
        let path = self::program(program);
        let log = self.folder.path().join(format!("{program}.log"));
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut command = Command::new(path);
        command.env_clear().envs(&self.variables).current_dir(self.folder.path());
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .kill_on_drop(true);
        command
    }
}

/// Where one of the workspace's binaries is.
pub(crate) fn program(name: &str) -> PathBuf {
    // This test is target/debug/deps/NAME.
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is not built; use tests/run", path.display());
    path
}

impl Drop for Deployment {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
                if let Some(program) = file.file_name().to_string_lossy().strip_suffix(".log") {
                    eprintln!("--- {program}\n{}", self.log(program));
                }
            }
        }
    }
}
