//! QQ's official bot. A chat whose id starts with `GROUP` is a group.

mod api;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use super::wire::Wire;
use super::{StandIn, Webhook, eventually};
use crate::Server;

pub const APP_ID: &str = "102000001";
pub const SECRET: &str = "qq-app-secret";

pub struct Qq {
    state: Arc<Mutex<State>>,
    server: Server,
}

#[derive(Default)]
pub struct State {
    pub windows_closed: bool,
    pub pushes_refused: bool,
    pub markdown_refused: bool,
    pub links_refused: bool,
    pub mentioned_everyone: bool,
    /// The status and body for the next message that is sent.
    pub next_answer: Option<(u16, Value)>,
    /// The `msg_seq` of each message that was taken. A push has none.
    pub numbers: Vec<Option<u64>>,
    url: String,
    token: u32,
    address_denied: bool,
    windows: HashMap<String, Window>,
    shown: HashMap<String, Vec<String>>,
    downloads: Vec<Vec<u8>>,
    wires: Vec<Wire>,
}

/// What has been sent in reply to one message.
struct Window {
    chat: String,
    /// A refused reply uses its number up too.
    numbers: Vec<u64>,
    replies: u32,
}

impl Qq {
    pub async fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let server = Server::start(api::router(state.clone())).await;
        state.lock().unwrap().url = server.url().into();
        Self { state, server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A message's envelope, with `fields` over the usual ones. In a group, `MEMBER` wrote it.
    pub fn event(&self, chat: &str, id: u64, fields: Value) -> Value {
        let message = format!("ROBOT1.0_{chat}.{id}!");
        let window = Window { chat: chat.into(), numbers: Vec::new(), replies: 0 };
        self.state().windows.entry(message.clone()).or_insert(window);
        let (kind, mut event) = match chat.starts_with("GROUP") {
            true => (
                "GROUP_AT_MESSAGE_CREATE",
                json!({ "group_openid": chat, "author": { "member_openid": "MEMBER" } }),
            ),
            false => ("C2C_MESSAGE_CREATE", json!({ "author": { "user_openid": chat } })),
        };
        event["timestamp"] = json!(jiff::Timestamp::now());
        event["id"] = message.into();
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        json!({ "op": 0, "id": format!("{kind}:{}", fastrand::u64(..)), "s": id, "t": kind, "d": event })
    }

    /// The address of `content`, which lacks its scheme as QQ's may.
    pub fn offer(&self, content: &[u8]) -> String {
        let mut state = self.state();
        state.downloads.push(content.into());
        format!("{}/files/{}", state.url.replace("http://", ""), state.downloads.len() - 1)
    }

    /// The next connection to the gateway once it is greeted, and the frame that it opened with.
    pub async fn connection(&self, heartbeat_ms: u64) -> (Wire, Value) {
        let mut wire = eventually(|| self.state().wires.pop()).await;
        wire.send(json!({ "op": 10, "d": { "heartbeat_interval": heartbeat_ms } })).await;
        let opening = wire.receive().await.unwrap();
        assert_eq!(opening["d"]["token"], format!("QQBot {}", self.state().token()));
        (wire, opening)
    }
}

pub fn signed(secret: &str, body: &str) -> Webhook {
    let seed = *secret.repeat(32).as_bytes().first_chunk().unwrap();
    let time = jiff::Timestamp::now().as_second().to_string();
    let signature = SigningKey::from_bytes(&seed).sign(format!("{time}{body}").as_bytes());
    with_signature(&time, body, &hex::encode(signature.to_bytes()))
}

pub fn with_signature(time: &str, body: &str, signature: &str) -> Webhook {
    let headers = [("X-Signature-Timestamp", time), ("X-Signature-Ed25519", signature)];
    let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
    Webhook { path: "/webhook/qq".into(), headers, body: body.into() }
}

impl StandIn for Qq {
    fn name(&self) -> &'static str {
        "qq"
    }

    fn settings(&self) -> Vec<(String, String)> {
        let url = self.server.url();
        [("enabled", "true"), ("app_id", APP_ID), ("app_secret", SECRET), ("base_url", url)]
            .map(|(key, value)| (format!("qq_{key}"), value.into()))
            .into()
    }

    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook {
        signed(SECRET, &self.event(chat, id, json!({ "content": text })).to_string())
    }

    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook {
        let picture = json!({ "content_type": "image/png", "url": self.offer(content) });
        signed(SECRET, &self.event(chat, id, json!({ "attachments": [picture] })).to_string())
    }

    fn shown(&self, chat: &str) -> Vec<String> {
        self.state().shown.get(chat).cloned().unwrap_or_default()
    }

    fn refuse_next(&self) {
        self.state().next_answer =
            Some((200, json!({ "code": 40034006, "message": "消息内容违规" })));
    }

    fn expire_tokens(&self) {
        self.state().token += 1;
    }

    fn deny_address(&self) {
        self.state().address_denied = true;
    }
}
