//! The six push services behind one `push_relay_url`. Each knows one key.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use md5::{Digest, Md5};
use serde_json::{Value, json};

use super::IMAGE;
use crate::Server;

/// What the robots of Feishu and DingTalk want their messages signed with.
pub const SECRET: &str = "SEC0invented0signing0secret";
/// In every key but PushPlus's.
pub const IN_KEYS: &str = "invented";
const PUSHPLUS: &str = "0123456789abcdef0123456789abcdef";
const BARK: &str = "inventedBarkDeviceKey1";

/// A name for each service, and what its user would paste.
pub const ALL: [(&str, &str, Option<&str>); 7] = [
    ("feishu", "https://open.feishu.cn/open-apis/bot/v2/hook/invented-feishu", Some(SECRET)),
    ("wecom", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=invented-wecom", None),
    ("dingtalk", "https://oapi.dingtalk.com/robot/send?access_token=invented0ding", Some(SECRET)),
    ("turbo", "SCT1Tinvented", None),
    ("sc3", "sctp42tinvented", None),
    ("pushplus", PUSHPLUS, None),
    ("bark", "https://api.day.app/inventedBarkDeviceKey1/推送内容", None),
];

pub struct PushServices {
    server: Server,
    state: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    shown: HashMap<&'static str, Vec<String>>,
    failures: VecDeque<Fault>,
}

type Fault = (i64, String);
type Params = HashMap<String, String>;

impl PushServices {
    pub async fn start() -> Self {
        let state = Arc::<Mutex<Seen>>::default();
        let router = Router::new().fallback(post(receive)).with_state(state.clone());
        Self { server: Server::start(router).await, state }
    }

    /// A self-hosted Bark answers at `<url>/bark`.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    pub fn settings(&self) -> Vec<(String, String)> {
        vec![("push_relay_url".into(), self.url().into())]
    }

    /// What the service with this name in [`ALL`] has shown, in order. An image is [`IMAGE`].
    pub fn shown(&self, name: &str) -> Vec<String> {
        self.state.lock().unwrap().shown.get(name).cloned().unwrap_or_default()
    }

    /// Answers one more message with this code.
    pub fn fail_next(&self, code: i64, words: &str) {
        self.state.lock().unwrap().failures.push_back((code, words.into()));
    }
}

async fn receive(
    State(state): State<Arc<Mutex<Seen>>>,
    uri: Uri,
    Query(query): Query<Params>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Result<(StatusCode, Json<Value>), StatusCode> {
    let size: usize = headers["content-length"].to_str().unwrap().parse().unwrap();
    let (name, verdict) = match uri.path().rsplit_once('/').unwrap() {
        ("/open.feishu.cn/open-apis/bot/v2/hook", key) => ("feishu", feishu(key, &body, size)),
        ("/qyapi.weixin.qq.com/cgi-bin/webhook", "send") => ("wecom", wecom(&query, &body)),
        ("/oapi.dingtalk.com/robot", "send") => ("dingtalk", dingtalk(&query, &body, size)),
        ("/sctapi.ftqq.com", key) => ("turbo", server_chan(key == "SCT1Tinvented.send", &body)),
        ("/42.push.ft07.com/send", key) => {
            ("sc3", server_chan(key == "sctp42tinvented.send", &body))
        }
        ("/www.pushplus.plus", "send") => ("pushplus", pushplus(&body)),
        ("/api.day.app" | "/bark", "push") => ("bark", bark(&body, size)),
        _ => return Err(StatusCode::NOT_FOUND),
    };
    let mut state = state.lock().unwrap();
    let verdict = state.failures.pop_front().map_or(verdict, Err);
    let success = if matches!(name, "pushplus" | "bark") { 200 } else { 0 };
    let (code, words) = verdict.clone().err().unwrap_or((success, "ok".into()));
    state.shown.entry(name).or_default().extend(verdict);
    let refusal = if code == success { StatusCode::OK } else { StatusCode::BAD_REQUEST };
    Ok(match name {
        "wecom" | "dingtalk" => (StatusCode::OK, Json(json!({ "errcode": code, "errmsg": words }))),
        "feishu" | "pushplus" => (StatusCode::OK, Json(json!({ "code": code, "msg": words }))),
        _ => (refusal, Json(json!({ "code": code, "message": words }))),
    })
}

fn feishu(key: &str, body: &Value, size: usize) -> Result<String, Fault> {
    need(key == "invented-feishu", 19001, "incoming webhook access token invalid")?;
    let time = text(&body["timestamp"]);
    let signed = body["sign"] == mac(&format!("{time}\n{SECRET}"), "");
    need(signed && is_recent(time, 1), 19021, "sign match fail")?;
    let element = &body["card"]["body"]["elements"][0];
    let is_card = body["msg_type"] == "interactive" && body["card"]["schema"] == "2.0";
    need(is_card && element["tag"] == "markdown" && size <= 20_000, 9499, "Bad Request")?;
    filled(&element["content"], usize::MAX, 9499)
}

fn wecom(query: &Params, body: &Value) -> Result<String, Fault> {
    need(param(query, "key") == "invented-wecom", 93000, "invalid webhook url")?;
    if body["msgtype"] == "image" {
        let image = BASE64_STANDARD.decode(text(&body["image"]["base64"])).unwrap_or_default();
        need(body["image"]["md5"] == hex::encode(Md5::digest(&image)), 301_019, "md5 not match")?;
        return need(image.len() <= 2 << 20, 40009, "invalid image size").map(|()| IMAGE.into());
    }
    need(body["msgtype"] == "markdown", 40008, "invalid message type")?;
    filled(&body["markdown"]["content"], 4096, 40058)
}

fn dingtalk(query: &Params, body: &Value, size: usize) -> Result<String, Fault> {
    need(param(query, "access_token") == "invented0ding", 300_005, "token is not exist")?;
    let time = param(query, "timestamp");
    let signed = param(query, "sign") == mac(SECRET, &format!("{time}\n{SECRET}"));
    need(signed && is_recent(time, 1000), 310_000, "sign not match")?;
    need(size <= 20_000, 460_101, "message too long")?;
    need(body["msgtype"] == "markdown", 40035, "缺少参数")?;
    filled(&body["markdown"]["title"], usize::MAX, 40035)?;
    filled(&body["markdown"]["text"], usize::MAX, 40035)
}

fn server_chan(known: bool, body: &Value) -> Result<String, Fault> {
    need(known, 40001, "[AUTH]错误的Key")?;
    let title = text(&body["title"]);
    need((1..=32).contains(&title.chars().count()) && !title.contains('\n'), 20001, "title")?;
    filled(&body["desp"], 32 << 10, 20001)
}

fn pushplus(body: &Value) -> Result<String, Fault> {
    need(body["token"] == PUSHPLUS, 903, "无效的用户令牌")?;
    let fits = text(&body["title"]).chars().count() <= 100;
    need(fits && body["template"] == "markdown", 999, "服务端验证错误")?;
    filled(&body["content"], 20_000, 999)
}

fn bark(body: &Value, size: usize) -> Result<String, Fault> {
    let key = text(&body["device_key"]);
    need(key == BARK, 400, &format!("failed to get [{key}] device token from database"))?;
    need(size <= 4096, 500, "push failed: APNS push failed: PayloadTooLarge")?;
    filled(&body["body"], usize::MAX, 400)
}

fn need(holds: bool, code: i64, words: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((code, words.into())) }
}

fn filled(value: &Value, most_bytes: usize, code: i64) -> Result<String, Fault> {
    need((1..=most_bytes).contains(&text(value).len()), code, "empty or too long")?;
    Ok(text(value).into())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn param<'a>(query: &'a Params, name: &str) -> &'a str {
    query.get(name).map_or("", String::as_str)
}

fn is_recent(time: &str, per_second: i64) -> bool {
    time.parse()
        .is_ok_and(|time: i64| (time / per_second - Timestamp::now().as_second()).abs() < 3600)
}

fn mac(key: &str, message: &str) -> String {
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap();
    mac.update(message.as_bytes());
    BASE64_STANDARD.encode(mac.finalize().into_bytes())
}
