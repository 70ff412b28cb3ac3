//! Strict stand-ins for the chat platforms' APIs, and builders of their signed webhook requests.

pub mod dingtalk;
pub mod feishu;
pub mod qq;
pub mod targets;
pub mod wechat_mp;
pub mod wecom;
pub mod wire;
pub mod wx;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::RequestBuilder;
use serde_json::{Map, Value, json};

/// Only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(120);

/// What every platform's stand-in can do, for the tests that run on all of them. A `chat` is the id
/// of a direct chat, as the product's owner has it.
pub trait StandIn: Send + Sync {
    fn name(&self) -> &'static str;

    /// Turns the platform on in webhook mode, with every call coming here.
    fn settings(&self) -> Vec<(String, String)>;

    /// The settings as environment variables.
    fn variables(&self) -> Vec<(String, String)> {
        let variable = |(key, value): (String, _)| (format!("XCLAW_{}", key.to_uppercase()), value);
        self.settings().into_iter().map(variable).collect()
    }

    /// The name of its Lambda.
    fn function(&self) -> String {
        format!("webhook-{}", self.name().replace('_', "-"))
    }

    /// A signed delivery of a text, whose sender's id is `chat` too. It opens the reply window.
    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook;

    /// Likewise of a picture, which can then be downloaded.
    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook;

    /// What the person has been shown, in order. An image is [`IMAGE`].
    fn shown(&self, chat: &str) -> Vec<String>;

    /// Answers the next message that is sent with HTTP 200 and a code that refuses its content.
    fn refuse_next(&self);

    /// Takes no token that it has given so far.
    fn expire_tokens(&self);

    /// From now on answers every call as for an address that is not on the IP list.
    fn deny_address(&self);
}

pub const IMAGE: &str = "<image>";

/// One of each.
pub async fn all() -> Vec<Box<dyn StandIn>> {
    vec![
        Box::new(feishu::Feishu::start().await),
        Box::new(dingtalk::DingTalk::start().await),
        Box::new(qq::Qq::start().await),
        Box::new(wecom::WeCom::start().await),
        Box::new(wechat_mp::WeChat::start(wechat_mp::Mode::Safe).await),
    ]
}

/// A POST to a webhook.
#[derive(Clone, Debug)]
pub struct Webhook {
    /// With its query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Webhook {
    /// `server` has no slash at its end.
    pub fn request(&self, server: &str) -> RequestBuilder {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE);
        let request = http.build().unwrap().post(format!("{server}{}", self.path));
        let headers = self.headers.iter();
        headers
            .fold(request, |request, (name, value)| request.header(name, value))
            .body(self.body.clone())
    }

    /// As an HTTP API hands it to a Lambda.
    pub fn event(&self) -> Value {
        let (path, query) = self.path.split_once('?').unwrap_or((&self.path, ""));
        let headers = self.headers.iter().map(|(name, value)| (name.to_lowercase(), json!(value)));
        let http = json!({ "method": "POST", "path": path });
        json!({
            "version": "2.0", "rawPath": path, "rawQueryString": query,
            "headers": headers.collect::<Map<_, _>>(),
            "body": BASE64_STANDARD.encode(&self.body), "isBase64Encoded": true,
            "requestContext": { "http": http, "stage": "$default", "timeEpoch": 0 },
        })
    }

    /// The status and the body of the answer.
    pub async fn send(&self, server: &str) -> (u16, String) {
        let response = self.request(server).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }
}

/// Waits until `look` finds something.
pub async fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look() {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.expect("it never happened")
}

/// What `chat` has been shown, once that is `count` messages or more.
pub async fn shown(platform: &dyn StandIn, chat: &str, count: usize) -> Vec<String> {
    eventually(|| Some(platform.shown(chat)).filter(|shown| shown.len() >= count)).await
}
