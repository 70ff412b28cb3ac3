//! WeCom's API for a self-built app.

use std::time::Instant;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::{Value, json};

use super::wx::{self, Account, Params, Shared};
use super::{StandIn, Webhook};
use crate::Server;

pub const CORP_ID: &str = "ww0123456789abcdef";
const AGENT_ID: u32 = 1_000_002;
/// A member who is outside the app's visible range.
pub const OUTSIDER: &str = "outsider";

pub struct WeCom {
    server: Server,
    account: Shared,
}

impl WeCom {
    pub async fn start() -> Self {
        let account = Shared::default();
        let router = wx::media_routes()
            .route("/cgi-bin/gettoken", get(token))
            .route("/cgi-bin/agent/get", get(agent))
            .route("/cgi-bin/message/send", post(send));
        Self { server: Server::start(router.with_state(account.clone())).await, account }
    }

    /// A delivery with the `fields` of any kind of message.
    pub fn delivery(&self, member: &str, id: u64, fields: &[(&str, &str)]) -> Webhook {
        Self::signed(&wx::encrypt(CORP_ID, &wx::message(CORP_ID, member, id, fields)))
    }

    pub fn signed(sealed: &str) -> Webhook {
        let (time, nonce) = wx::stamp();
        let signature = wx::sign(&[&time, &nonce, sealed]);
        Webhook {
            path: format!(
                "/webhook/wecom?msg_signature={signature}&timestamp={time}&nonce={nonce}"
            ),
            headers: vec![("content-type".into(), "text/xml".into())],
            body: wx::xml(&[("ToUserName", CORP_ID), ("Encrypt", sealed)]),
        }
    }

    /// Whether a message has gone to more than one member.
    pub fn reached_everyone(&self) -> bool {
        self.account.lock().reached_everyone
    }
}

impl StandIn for WeCom {
    fn name(&self) -> &'static str {
        "wecom"
    }

    fn settings(&self) -> Vec<(String, String)> {
        let settings = [
            ("enabled", "true"),
            ("corp_id", CORP_ID),
            ("agent_id", &AGENT_ID.to_string()),
            ("secret", wx::SECRET),
            ("token", wx::TOKEN),
            ("encoding_aes_key", &wx::encoding_aes_key()),
            ("base_url", &format!("{}/cgi-bin", self.server.url())),
        ];
        settings.map(|(key, value)| (format!("wecom_{key}"), value.to_owned())).into()
    }

    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook {
        self.delivery(chat, id, &[("MsgType", "text"), ("Content", text)])
    }

    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook {
        self.account.lock().media.insert(id.to_string(), content.to_vec());
        self.delivery(chat, id, &[("MsgType", "image"), ("MediaId", &id.to_string())])
    }

    fn shown(&self, chat: &str) -> Vec<String> {
        self.account.lock().shown.get(&chat.to_lowercase()).cloned().unwrap_or_default()
    }

    fn refuse_next(&self) {
        self.account.lock().next_error = Some(40058);
    }

    fn expire_tokens(&self) {
        self.account.lock().generation += 1;
    }

    fn deny_address(&self) {
        self.account.lock().denial = Some(60020);
    }
}

async fn token(State(shared): State<Shared>, query: Params) -> Json<Value> {
    match (&*query["corpid"], &*query["corpsecret"]) {
        (CORP_ID, wx::SECRET) => shared.lock().grant(),
        (CORP_ID, _) => wx::error(40001),
        _ => wx::error(40013),
    }
}

async fn agent(State(shared): State<Shared>, query: Params) -> Response {
    let describe = |_: &mut Account| match query["agentid"] == AGENT_ID.to_string() {
        true => Ok(Json(json!({ "errcode": 0, "name": "投资助手" }))),
        false => Err(301_002),
    };
    shared.authorised(&query, describe).into_response()
}

async fn send(State(shared): State<Shared>, query: Params, Json(body): Json<Value>) -> Response {
    let deliver = |account: &mut Account| {
        if body["agentid"] != AGENT_ID {
            return Err(40056);
        }
        let member = body["touser"].as_str().ok_or(81013)?.to_lowercase();
        account.reached_everyone |= member == "@all" || member.contains('|');
        let mut text = account.appearance(&body, &["text", "markdown", "image", "file"])?;
        if member == OUTSIDER {
            return Ok(Json(json!({ "errcode": 0, "invaliduser": member })));
        }
        // What is too long or too frequent is lost without a word.
        text.truncate(text.floor_char_boundary(2048));
        let times = account.sent_at.entry(member.clone()).or_default();
        times.push(Instant::now());
        if times.iter().filter(|time| time.elapsed().as_secs() < 60).count() <= 30 {
            account.shown.entry(member).or_default().push(text);
        }
        Ok(Json(json!({ "errcode": 0, "invaliduser": "" })))
    };
    shared.authorised(&query, deliver).into_response()
}
