//! Feishu's open platform.

mod api;
mod socket;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{BlockModeEncrypt, KeyIvInit};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::socket::Connection;
use super::{StandIn, Webhook};
use crate::{Server, recordings};

pub const BOT: &str = "ou_bot";
pub const TOKEN: &str = "feishu-verification-token";
pub const KEY: &str = "feishu-encrypt-key";
const APP_ID: &str = "cli_test";
const APP_SECRET: &str = "feishu-app-secret";

pub struct Feishu {
    state: Shared,
    server: Server,
}

type Shared = Arc<Mutex<State>>;

/// A message that was taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    pub chat: String,
    /// Its `msg_type`.
    pub kind: String,
    /// The text, a file's name, or [`IMAGE`](super::IMAGE).
    pub shown: String,
    pub upload: Vec<u8>,
    pub reply_to: Option<String>,
    pub mentions: bool,
}

#[derive(Default)]
pub struct State {
    pub sent: Vec<Sent>,
    /// The ids of the messages that were reacted to.
    pub reactions: Vec<String>,
    /// The HTTP status and the code for each of the next sends.
    pub failures: VecDeque<(u16, i64)>,
    /// The next send is taken, and answered with a gateway's error.
    pub loses_next_answer: bool,
    pub bot_lookups: usize,
    url: String,
    tokens_given: usize,
    tokens: HashSet<String>,
    denies_address: bool,
    uuids: HashSet<String>,
    /// The chat of each message that people have written.
    chats: HashMap<String, String>,
    /// By message id, type and key.
    resources: HashMap<[String; 3], Vec<u8>>,
    /// What is shown and the content, by key.
    uploads: HashMap<String, (String, Vec<u8>)>,
    connections: VecDeque<Connection>,
}

impl Feishu {
    pub async fn start() -> Self {
        let state = Shared::default();
        let server = Server::start(api::router().merge(socket::router()).with_state(state.clone()));
        let server = server.await;
        state.lock().unwrap().url = server.url().into();
        Self { state, server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The event for a direct message, whose id is `om_ID`.
    pub fn event(&self, chat: &str, id: u64, kind: &str, content: &Value) -> Value {
        self.state().chats.insert(format!("om_{id}"), chat.into());
        let header = json!({
            "event_id": fastrand::u64(..).to_string(), "event_type": "im.message.receive_v1",
            "create_time": "1700000000000", "token": TOKEN, "app_id": APP_ID,
        });
        let message = json!({
            "message_id": format!("om_{id}"), "chat_id": chat, "chat_type": "p2p",
            "message_type": kind, "content": content.to_string(),
            "create_time": jiff::Timestamp::now().as_millisecond().to_string(),
        });
        let sender = json!({ "sender_id": { "open_id": chat }, "sender_type": "user" });
        json!({ "schema": "2.0", "header": header, "event": { "sender": sender, "message": message } })
    }

    /// Lets a message's `image` or `file` be downloaded.
    pub fn hold(&self, id: u64, kind: &str, key: &str, content: &[u8]) {
        self.state()
            .resources
            .insert([format!("om_{id}"), kind.into(), key.into()], content.into());
    }

    /// The next long connection that the product makes.
    pub async fn connection(&self) -> Connection {
        super::eventually(|| self.state().connections.pop_front()).await
    }
}

pub fn encrypt(key: &str, plain: &str) -> String {
    let iv = fastrand::u128(..).to_be_bytes();
    let mut buffer = [plain.as_bytes(), &[0; 16]].concat();
    let cipher = cbc::Encryptor::<aes::Aes256>::new_from_slices(&Sha256::digest(key), &iv).unwrap();
    let sealed = cipher.encrypt_padded::<Pkcs7>(&mut buffer, plain.len()).unwrap();
    BASE64_STANDARD.encode([&iv[..], sealed].concat())
}

pub fn unsigned(body: &Value) -> Webhook {
    let headers = vec![("Content-Type".into(), "application/json".into())];
    Webhook { path: "/webhook/feishu".into(), headers, body: body.to_string() }
}

/// `body` as it is, signed with [`KEY`].
pub fn signed(body: &Value) -> Webhook {
    let (mut webhook, nonce) = (unsigned(body), fastrand::u32(..).to_string());
    let time = jiff::Timestamp::now().as_second().to_string();
    let signature = hex::encode(Sha256::digest(format!("{time}{nonce}{KEY}{}", webhook.body)));
    let headers = [("Request-Timestamp", time), ("Request-Nonce", nonce), ("Signature", signature)];
    webhook.headers.extend(headers.map(|(name, value)| (format!("X-Lark-{name}"), value)));
    webhook
}

/// `event`, encrypted and signed.
pub fn delivery(event: &Value) -> Webhook {
    signed(&json!({ "encrypt": encrypt(KEY, &event.to_string()) }))
}

/// One of the recorded test vectors.
pub fn vector(id: &str) -> Option<Value> {
    let file = std::fs::read(recordings::folder("im")?.join("vectors.json")).unwrap();
    let all: Value = serde_json::from_slice(&file).unwrap();
    Some(all["vectors"].as_array().unwrap().iter().find(|one| one["id"] == id).unwrap().clone())
}

impl StandIn for Feishu {
    fn name(&self) -> &'static str {
        "feishu"
    }

    fn settings(&self) -> Vec<(String, String)> {
        let settings = [
            ("enabled", "true"),
            ("app_id", APP_ID),
            ("app_secret", APP_SECRET),
            ("verification_token", TOKEN),
            ("encrypt_key", KEY),
            ("base_url", self.server.url()),
        ];
        settings.map(|(key, value)| (format!("feishu_{key}"), value.into())).into()
    }

    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook {
        delivery(&self.event(chat, id, "text", &json!({ "text": text })))
    }

    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook {
        self.hold(id, "image", "img_in", content);
        delivery(&self.event(chat, id, "image", &json!({ "image_key": "img_in" })))
    }

    fn shown(&self, chat: &str) -> Vec<String> {
        let state = self.state();
        state.sent.iter().filter(|sent| sent.chat == chat).map(|sent| sent.shown.clone()).collect()
    }

    fn refuse_next(&self) {
        self.state().failures.push_back((200, 230022));
    }

    fn expire_tokens(&self) {
        self.state().tokens.clear();
    }

    fn deny_address(&self) {
        self.state().denies_address = true;
    }
}
