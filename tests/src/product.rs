//! The real `xclaw` binary, in a folder of its own, with every outside address on loopback.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use crate::market::MarketServer;
use crate::model::{Answer, KEY, ModelServer, Seen};
use crate::web::WebServices;

/// Long enough for a lease to lapse twice. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Product {
    pub model: ModelServer,
    pub market: MarketServer,
    pub web: WebServices,
    binary: PathBuf,
    home: TempDir,
    variables: BTreeMap<String, String>,
}

/// What a command left behind.
#[derive(Debug)]
pub struct Finished {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Product {
    /// On SQLite, with DeepSeek as the provider, no token and no rate limit.
    pub async fn new(binary: &str, model: ModelServer) -> Self {
        let market = MarketServer::start().await;
        let (model_url, market_url) = (model.url().to_owned(), market.url().to_owned());
        let variables = crate::aws::variables(&market_url);
        let web = WebServices::start().await;
        let on_loopback = web.settings();
        Self { model, market, web, binary: binary.into(), home: TempDir::new().unwrap(), variables }
            .with_settings(on_loopback)
            .set("llm_provider", "deepseek")
            .set("base_url", model_url)
            .set("api_key", KEY)
            .set("push_relay_url", &market_url)
            .set("wechat_mp_base_url", &market_url)
            .set("market_relay_url", market_url)
            .set("web_port", 0)
            .set("rate_limit_per_minute", 0)
    }

    /// Sets one setting through the environment. Empty text unsets it.
    #[must_use]
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.variables.insert(format!("XCLAW_{}", key.to_uppercase()), value.to_string());
        self
    }

    #[must_use]
    pub fn with_settings(self, settings: Vec<(String, String)>) -> Self {
        settings.into_iter().fold(self, |product, (key, value)| product.set(&key, value))
    }

    #[must_use]
    pub fn with_variables(mut self, variables: BTreeMap<String, String>) -> Self {
        self.variables.extend(variables);
        self
    }

    /// The settings, for running the product inside the test's own process.
    pub fn settings(&self) -> Vec<(String, String)> {
        let folder = self.home().join("xclaw.data").display().to_string();
        let named = self.variables.iter().filter_map(|(name, value)| {
            Some((name.strip_prefix("XCLAW_")?.to_lowercase(), value.clone()))
        });
        named.chain([("data_dir".into(), folder)]).collect()
    }

    /// The working directory.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        let mut command = self.command(&self.binary);
        command.args(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// `program` in the product's folder, with its settings and no other variables.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.home()).env_clear().envs(&self.variables).kill_on_drop(true);
        command
    }

    pub async fn run(&self, args: &[&str]) -> Finished {
        self.run_with_input(args, "").await
    }

    pub async fn run_with_input(&self, args: &[&str], input: &str) -> Finished {
        let mut child = self.spawn(args);
        // A command that fails early need not read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        finish(child).await
    }

    /// Runs `xclaw start`, and returns once it listens.
    pub async fn start(&self) -> Running {
        self.listening(self.spawn(&["start"])).await
    }

    /// The same for a server that was started another way, with its standard error piped.
    pub async fn listening(&self, mut child: Child) -> Running {
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let mut log = String::new();
        let url = loop {
            let line = lines
                .next_line()
                .await
                .unwrap()
                .unwrap_or_else(|| panic!("the server ended:\n{log}"));
            log += &format!("{line}\n");
            if let Some(url) = line.split(' ').find(|word| word.starts_with("http://")) {
                break url.to_owned();
            }
        };
        let log = Arc::new(Mutex::new(log));
        let kept = log.clone();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                *kept.lock().unwrap() += &format!("{line}\n");
            }
        });
        let token = self.variables.get("XCLAW_WEB_AUTH_TOKEN").cloned();
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(PATIENCE)
            .build()
            .unwrap();
        Running { child, log, client: Client { url, token, http } }
    }
}

pub async fn finish(child: Child) -> Finished {
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        ok: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Sends `name`, such as `TERM`, to a process of the test's own.
pub async fn signal(child: &Child, name: &str) {
    let kill = format!("kill -s {name} {}", child.id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
}

/// A server, which is killed when this is dropped.
pub struct Running {
    child: Child,
    log: Arc<Mutex<String>>,
    client: Client,
}

impl std::ops::Deref for Running {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub async fn signal(&self, name: &str) {
        signal(&self.child, name).await;
    }

    pub async fn ended(mut self) -> ExitStatus {
        tokio::time::timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap()
    }

    /// With SIGKILL.
    pub async fn kill(mut self) {
        self.child.kill().await.unwrap();
    }
}

#[derive(Clone)]
pub struct Client {
    url: String,
    pub token: Option<String>,
    http: reqwest::Client,
}

impl Client {
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub fn post(&self, path: &str, body: Value) -> RequestBuilder {
        self.request(Method::POST, path).json(&body)
    }

    /// A request to `/api/chat`, for adding headers.
    pub fn message(&self, chat_id: &str, message: &str) -> RequestBuilder {
        self.post("/api/chat", json!({ "chat_id": chat_id, "message": message }))
    }

    /// The body of a GET that must succeed.
    pub async fn get(&self, path: &str) -> Value {
        let (status, body) = send(self.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    /// The reply to a message that must succeed.
    pub async fn say(&self, chat_id: &str, message: &str) -> String {
        let (status, body) = send(self.message(chat_id, message)).await;
        assert_eq!(status, 200, "{body}");
        body["reply"].as_str().unwrap().to_owned()
    }

    /// Starts an async turn, and returns its id.
    pub async fn submit(&self, chat_id: &str, message: &str) -> String {
        let (status, body) =
            send(self.message(chat_id, message).header("prefer", "respond-async")).await;
        assert_eq!(status, 202, "{body}");
        body["turn_id"].as_str().unwrap().to_owned()
    }

    /// Polls a turn until it has a reply.
    pub async fn outcome(&self, turn: &str) -> Value {
        let poll = async {
            loop {
                let turn = self.get(&format!("/api/turns/{turn}")).await;
                if !turn["reply"].is_null() {
                    return turn;
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        tokio::time::timeout(PATIENCE, poll).await.expect("the turn never ended")
    }

    /// The contents of the messages in `chat_id`'s newest session.
    pub async fn history(&self, chat_id: &str) -> Vec<String> {
        let sessions = self.get("/api/sessions").await;
        let session = sessions
            .as_array()
            .unwrap()
            .iter()
            .find(|session| session["external_chat_id"] == chat_id);
        let messages =
            self.get(&format!("/api/sessions/{}/messages", session.unwrap()["id"])).await;
        messages
            .as_array()
            .unwrap()
            .iter()
            .map(|message| message["content"].as_str().unwrap().into())
            .collect()
    }
}

/// The status and the JSON body.
pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// What the user typed in the newest message, without the time that the product adds.
pub fn question(seen: &Seen) -> &str {
    let text = seen.last_user_text();
    let text = text.rsplit_once("\n\n[").map_or(text, |(question, _)| question);
    text.rsplit("\n\n").next().unwrap()
}

/// A model that looks 贵州茅台 up when asked for a 股价 and repeats the result, summarises when it
/// has no tools, and echoes anything else after `答：`.
pub fn assistant(seen: &Seen) -> Answer {
    match seen.last_results() {
        [result, ..] => Answer::text(&result.text),
        [] if seen.tools.is_empty() => Answer::text("之前聊过几个问题。"),
        [] if question(seen).contains("股价") => {
            Answer::call("stock_quote", json!({ "symbol": "贵州茅台" }))
        }
        [] => Answer::text(format!("答：{}", question(seen))),
    }
}
