//! WeChat's API for an Official Account, and its manner of delivering.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::Value;

use super::wx::{self, Account, Params, Shared};
use super::{StandIn, Webhook};
use crate::Server;

pub const APP_ID: &str = "wx0123456789abcdef";
const ACCOUNT: &str = "gh_000000000000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Compatible,
    Safe,
}

pub struct WeChat {
    server: Server,
    account: Shared,
    mode: Mode,
}

impl WeChat {
    pub async fn start(mode: Mode) -> Self {
        let account = Shared::default();
        let router = wx::media_routes()
            .route("/cgi-bin/stable_token", post(token))
            .route("/cgi-bin/message/custom/send", post(send))
            .route("/cgi-bin/message/custom/typing", post(typing))
            .route("/pictures/{id}", get(picture));
        Self { server: Server::start(router.with_state(account.clone())).await, account, mode }
    }

    /// A delivery with the `fields` of any kind of message.
    pub fn delivery(&self, openid: &str, id: u64, fields: &[(&str, &str)]) -> Webhook {
        self.account.lock().allowance.insert(openid.into(), 5);
        let ((time, nonce), mut body) = (wx::stamp(), wx::message(ACCOUNT, openid, id, fields));
        let signature = wx::sign(&[&time, &nonce]);
        let mut path = format!(
            "/webhook/wechat_mp?signature={signature}&timestamp={time}&nonce={nonce}&openid={openid}"
        );
        if self.mode != Mode::Plain {
            let sealed = wx::encrypt(APP_ID, &body);
            let signature = wx::sign(&[&time, &nonce, &sealed]);
            path += &format!("&encrypt_type=aes&msg_signature={signature}");
            if self.mode == Mode::Safe {
                body = wx::xml(&[("ToUserName", ACCOUNT)]);
            }
            body = body.replace("</xml>", &format!("<Encrypt>{sealed}</Encrypt></xml>"));
        }
        Webhook { path, headers: vec![("content-type".into(), "text/xml".into())], body }
    }

    /// Delivers until it is answered, giving each delivery `patience`. Returns the passive reply.
    pub async fn deliver(&self, server: &str, webhook: &Webhook, patience: Duration) -> String {
        // WeChat stops at three. More are allowed here, as a busy machine may miss one.
        for _ in 0..20 {
            let Ok(answer) = tokio::time::timeout(patience, webhook.send(server)).await else {
                continue;
            };
            let (200, mut body) = answer else { panic!("{answer:?}") };
            if self.mode != Mode::Plain {
                let [sealed, time, nonce, signature] =
                    ["Encrypt", "TimeStamp", "Nonce", "MsgSignature"]
                        .map(|it| wx::field(&body, it));
                assert_eq!(signature, wx::sign(&[&time, &nonce, &sealed]));
                body = wx::decrypt(APP_ID, &sealed);
            }
            assert!(webhook.path.contains(&format!("openid={}", wx::field(&body, "ToUserName"))));
            assert_eq!(
                ["FromUserName", "MsgType"].map(|it| wx::field(&body, it)),
                [ACCOUNT, "text"]
            );
            let text = wx::field(&body, "Content");
            assert!(text.len() <= 2048, "{} bytes", text.len());
            return text;
        }
        panic!("no delivery was answered");
    }

    /// Makes it a personal account.
    pub fn withhold_customer_service(&self) {
        self.account.lock().lacks_customer_service = true;
    }

    /// Who has been shown the typing status.
    pub fn typing(&self) -> Vec<String> {
        self.account.lock().typing.clone()
    }
}

impl StandIn for WeChat {
    fn name(&self) -> &'static str {
        "wechat_mp"
    }

    fn settings(&self) -> Vec<(String, String)> {
        let key = wx::encoding_aes_key();
        let mut settings = vec![
            ("enabled", "true"),
            ("app_id", APP_ID),
            ("app_secret", wx::SECRET),
            ("token", wx::TOKEN),
            ("base_url", self.server.url()),
        ];
        settings.extend((self.mode != Mode::Plain).then_some(("encoding_aes_key", &*key)));
        settings
            .iter()
            .map(|(key, value)| (format!("wechat_mp_{key}"), value.to_string()))
            .collect()
    }

    fn message(&self, chat: &str, id: u64, text: &str) -> Webhook {
        self.delivery(chat, id, &[("MsgType", "text"), ("Content", text)])
    }

    fn picture(&self, chat: &str, id: u64, content: &[u8]) -> Webhook {
        let (key, url) = (id.to_string(), format!("{}/pictures/{id}", self.server.url()));
        self.account.lock().media.insert(key.clone(), content.to_vec());
        self.delivery(chat, id, &[("MsgType", "image"), ("MediaId", &key), ("PicUrl", &url)])
    }

    fn shown(&self, chat: &str) -> Vec<String> {
        self.account.lock().shown.get(chat).cloned().unwrap_or_default()
    }

    fn refuse_next(&self) {
        self.account.lock().next_error = Some(45002);
    }

    fn expire_tokens(&self) {
        self.account.lock().generation += 1;
    }

    fn deny_address(&self) {
        self.account.lock().denial = Some(40164);
    }
}

async fn token(State(shared): State<Shared>, Json(body): Json<Value>) -> Json<Value> {
    let account = shared.lock();
    let known = body["appid"] == APP_ID && body["secret"] == wx::SECRET;
    let proper = body["grant_type"] == "client_credential" && body["force_refresh"] != true;
    match account.denial {
        Some(code) => wx::error(code),
        None if known && proper => account.grant(),
        None => wx::error(40125),
    }
}

/// The recipient, if the customer-service API can reach them.
fn reachable(account: &Account, body: &Value) -> Result<String, i64> {
    let openid = body["touser"].as_str().ok_or(40003)?;
    match account.allowance.get(openid) {
        _ if account.lacks_customer_service => Err(48001),
        None => Err(45015),
        Some(0) => Err(45047),
        Some(_) => Ok(openid.into()),
    }
}

async fn send(State(shared): State<Shared>, query: Params, Json(body): Json<Value>) -> Response {
    let deliver = |account: &mut Account| {
        let openid = reachable(account, &body)?;
        let text = account.appearance(&body, &["text", "image"])?;
        if text.len() > 2048 {
            return Err(45002);
        }
        *account.allowance.get_mut(&openid).unwrap() -= 1;
        account.shown.entry(openid).or_default().push(text);
        Ok(wx::error(0))
    };
    shared.authorised(&query, deliver).into_response()
}

async fn typing(State(shared): State<Shared>, query: Params, Json(body): Json<Value>) -> Response {
    let show = |account: &mut Account| {
        let openid = reachable(account, &body)?;
        if body["command"] != "Typing" {
            return Err(45072);
        }
        account.typing.push(openid);
        Ok(wx::error(0))
    };
    shared.authorised(&query, show).into_response()
}

async fn picture(State(shared): State<Shared>, Path(id): Path<String>) -> Vec<u8> {
    shared.lock().media[&id].clone()
}
