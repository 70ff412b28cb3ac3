//! DingTalk's enterprise robot. A chat whose id starts with `cid` is a group.

mod api;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::wire::Wire;
use super::{StandIn, Webhook, eventually};
use crate::Server;

pub const APP_KEY: &str = "dingappkey";
pub const SECRET: &str = "ding-app-secret";
const ROBOT: &str = "dingtestrobot";

pub struct DingTalk {
    state: Arc<Mutex<State>>,
    server: Server,
}

#[derive(Default)]
pub struct State {
    pub sessions_expired: bool,
    /// How many messages came through the push API.
    pub pushes: usize,
    pub mentioned_everyone: bool,
    /// The status and body for the next message that is sent.
    pub next_answer: Option<(u16, Value)>,
    url: String,
    token: u32,
    address_denied: bool,
    last_timestamp: i64,
    /// Each session's chat.
    sessions: Vec<String>,
    shown: HashMap<String, Vec<String>>,
    downloads: HashMap<String, Vec<u8>>,
    /// Each upload's type.
    uploads: Vec<String>,
    tickets: Vec<String>,
    wires: Vec<Wire>,
}

impl DingTalk {
    pub async fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let server = Server::start(api::router(state.clone())).await;
        state.lock().unwrap().url = server.url().into();
        Self { state, server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A callback, with `fields` over the usual ones. In a group, `staff` wrote it.
    pub fn event(&self, chat: &str, id: u64, fields: Value) -> Value {
        let mut state = self.state();
        let session = format!("{}/robot/sendBySession?session={}", state.url, state.sessions.len());
        state.sessions.push(chat.into());
        let (group, now) = (chat.starts_with("cid"), Timestamp::now().as_millisecond());
        let mut event = json!({
            "msgId": format!("msg{id}"), "createAt": now, "robotCode": ROBOT,
            "conversationType": if group { "2" } else { "1" },
            "conversationId": if group { chat.to_owned() } else { format!("cid-{chat}") },
            "senderStaffId": if group { "staff" } else { chat },
            "senderId": "$:LWCP_v1:$person", "chatbotUserId": "$:LWCP_v1:$robot",
            "sessionWebhook": session, "sessionWebhookExpiredTime": now + 90 * 60_000,
        });
        if group {
            event["isInAtList"] = true.into();
        }
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    /// Signed with a timestamp that no other request has.
    pub fn signed(&self, event: &Value) -> Webhook {
        let mut state = self.state();
        state.last_timestamp = Timestamp::now().as_millisecond().max(state.last_timestamp + 1);
        signed_at(SECRET, state.last_timestamp, event)
    }

    /// The download code of `content`.
    pub fn offer(&self, content: &[u8]) -> String {
        let mut state = self.state();
        let code = format!("code{}", state.downloads.len());
        state.downloads.insert(code.clone(), content.into());
        code
    }

    /// The next Stream connection that is opened with a good ticket.
    pub async fn connection(&self) -> Wire {
        eventually(|| self.state().wires.pop()).await
    }
}

pub fn signed_at(secret: &str, millisecond: i64, event: &Value) -> Webhook {
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    mac.update(format!("{millisecond}\n{secret}").as_bytes());
    let sign = BASE64_STANDARD.encode(mac.finalize().into_bytes());
    let headers = vec![("timestamp".into(), millisecond.to_string()), ("sign".into(), sign)];
    Webhook { path: "/webhook/dingtalk".into(), headers, body: event.to_string() }
}

impl StandIn for DingTalk {
    fn name(&self) -> &'static str {
        "dingtalk"
    }

    fn settings(&self) -> Vec<(String, String)> {
        let values = [
            ("enabled", "true"),
            ("app_key", APP_KEY),
            ("app_secret", SECRET),
            ("robot_code", ROBOT),
            ("base_url", self.server.url()),
        ];
        values.map(|(key, value)| (format!("dingtalk_{key}"), value.into())).into()
    }

    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook {
        self.signed(&self.event(
            chat,
            id,
            json!({ "msgtype": "text", "text": { "content": text } }),
        ))
    }

    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook {
        let content = json!({ "downloadCode": self.offer(content) });
        self.signed(&self.event(chat, id, json!({ "msgtype": "picture", "content": content })))
    }

    fn shown(&self, chat: &str) -> Vec<String> {
        self.state().shown.get(chat).cloned().unwrap_or_default()
    }

    fn refuse_next(&self) {
        let refusal = json!({ "errcode": 430102, "errmsg": "unsuitable text" });
        self.state().next_answer = Some((200, refusal));
    }

    fn expire_tokens(&self) {
        self.state().token += 1;
    }

    fn deny_address(&self) {
        self.state().address_denied = true;
    }
}
