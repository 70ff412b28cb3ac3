//! A deployment with Feishu on, whose model, platform and AWS services are all behind TLS.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use xclaw_testkit::Gate;
use xclaw_testkit::market::MarketServer;
use xclaw_testkit::model::{Answer, KEY, ModelServer, Seen};
use xclaw_testkit::platforms::feishu::Feishu;
use xclaw_testkit::platforms::{StandIn, Webhook};
use xclaw_testkit::product::assistant;

use crate::account::{Account, Variables};
use crate::function::Function;
use crate::tls::Tls;

pub(crate) const PLAIN: &str = "你好，请介绍一下你自己";
pub(crate) const WITH_TOOL: &str = "帮我查一下贵州茅台今天的股价";
/// Each reply of the model's is this twenty times: 400 characters.
const SENTENCE: &str = "这是一段用来测量的回答，没有任何的数字。";
const TOKEN: &str = "token-of-the-benchmark";

pub(crate) struct Stack {
    pub account: Account,
    pub feishu: Feishu,
    /// Holds the model's answers while it is set.
    pub stall: Arc<Mutex<Option<Gate>>>,
    variables: Variables,
    _peers: (ModelServer, MarketServer),
}

impl Stack {
    pub(crate) async fn start(tls: &Tls) -> Self {
        let stall = Arc::new(Mutex::new(None));
        let held = stall.clone();
        let model = ModelServer::start(move |seen| match held.lock().unwrap().clone() {
            Some(gate) => answer(seen).held(gate),
            None => answer(seen),
        });
        let (model, market) = (model.await.without_log(), MarketServer::start().await);
        let feishu = Feishu::start().await;
        let own = [
            ("llm_provider", "deepseek"),
            ("base_url", model.url()),
            ("api_key", KEY),
            ("web_auth_token", TOKEN),
        ];
        let mut settings: Variables = own.map(|(key, value)| (key.into(), value.into())).into();
        settings.extend(feishu.settings());
        settings.remove("feishu_enabled");
        for url in settings.values_mut().filter(|value| value.starts_with("http://")) {
            *url = tls.front(url).await;
        }
        let account = Account::start(tls, settings).await;
        let own = [
            ("XCLAW_SSM_PATH", "/xclaw"),
            ("XCLAW_FEISHU_ENABLED", "true"),
            ("XCLAW_MARKET_RELAY_URL", market.url()),
            // These count every turn, and refuse none.
            ("XCLAW_RATE_LIMIT_PER_MINUTE", "10000000"),
            ("XCLAW_DAILY_TOKEN_BUDGET", "1000000000"),
        ];
        let mut variables = account.variables.clone();
        variables.extend(own.map(|(name, value)| (name.into(), value.into())));
        Self { account, feishu, stall, variables, _peers: (model, market) }
    }

    pub(crate) async fn function(&self, name: &str) -> Function {
        Function::start(name, &self.variables).await
    }

    /// The worker's event for a message that `webhook` has taken from Feishu.
    pub(crate) async fn receive(&self, webhook: &mut Function, chat: &str, id: u64) -> Value {
        webhook.invoke(&self.feishu.message(chat, id, PLAIN).event()).await;
        self.account.delivery()
    }

    /// The worker's event for a turn that `function` has been asked to answer later.
    pub(crate) async fn submit(&self, function: &mut Function, chat: &str) -> Value {
        let mut event = request("/api/chat", chat, PLAIN);
        event["headers"]["prefer"] = json!("respond-async");
        function.invoke(&event).await;
        self.account.delivery()
    }
}

fn answer(seen: &Seen) -> Answer {
    let needs_quote = seen.last_results().is_empty() && seen.last_user_text().contains(WITH_TOOL);
    if needs_quote { assistant(seen) } else { Answer::text(SENTENCE.repeat(20)) }
}

fn request(path: &str, chat: &str, message: &str) -> Value {
    let headers = vec![
        ("authorization".into(), format!("Bearer {TOKEN}")),
        ("content-type".into(), "application/json".into()),
    ];
    let body = json!({ "chat_id": chat, "message": message }).to_string();
    Webhook { path: path.into(), headers, body }.event()
}

/// Sends `message` to a chat route, and checks that the model's answer comes back.
pub(crate) async fn ask(function: &mut Function, path: &str, chat: &str, message: &str) {
    let response = function.invoke(&request(path, chat, message)).await;
    let is_answer = response.contains(SENTENCE) || response.contains("data: [DONE]");
    assert!(is_answer, "{response}\n{}", function.log());
}

pub(crate) async fn work(worker: &mut Function, delivery: &Value) {
    let response: Value = serde_json::from_str(&worker.invoke(delivery).await).unwrap();
    assert_eq!(response["batchItemFailures"], json!([]), "{}", worker.log());
}
