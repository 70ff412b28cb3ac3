//! What the stand-ins for WeCom and WeChat share: the envelope, tokens and media.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use aes::Aes256;
use aes::cipher::block_padding::NoPadding;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use axum::extract::{Multipart, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::IMAGE;

pub const TOKEN: &str = "invented-callback-token";
pub(super) const SECRET: &str = "invented-wx-secret";
const KEY: [u8; 32] = *b"an invented key of thirty-two b.";
const IV: [u8; 16] = *b"an invented key ";

pub(super) type Params = Query<HashMap<String, String>>;

pub fn encoding_aes_key() -> String {
    STANDARD.encode(KEY).replace('=', "")
}

pub fn sign(parts: &[&str]) -> String {
    let mut all = vec![TOKEN];
    all.extend(parts);
    all.sort();
    hex::encode(Sha1::digest(all.join("")))
}

pub fn encrypt(receiver: &str, message: &str) -> String {
    let mut bytes: Vec<u8> = (0..16).map(|_| fastrand::u8(..)).collect();
    bytes.extend((message.len() as u32).to_be_bytes());
    bytes.extend(message.bytes().chain(receiver.bytes()));
    let fill = 32 - bytes.len() % 32;
    bytes.extend(vec![fill as u8; fill]);
    let (cipher, size) = (cbc::Encryptor::<Aes256>::new(&KEY.into(), &IV.into()), bytes.len());
    STANDARD.encode(cipher.encrypt_padded::<NoPadding>(&mut bytes, size).unwrap())
}

pub(super) fn decrypt(receiver: &str, sealed: &str) -> String {
    let mut bytes = STANDARD.decode(sealed).unwrap();
    let cipher = cbc::Decryptor::<Aes256>::new(&KEY.into(), &IV.into());
    let bytes = cipher.decrypt_padded::<NoPadding>(&mut bytes).unwrap();
    let end = 20 + u32::from_be_bytes(bytes[16..20].try_into().unwrap()) as usize;
    assert_eq!(bytes.len() % 32, 0);
    assert_eq!(&bytes[end..bytes.len() - bytes[bytes.len() - 1] as usize], receiver.as_bytes());
    String::from_utf8(bytes[20..end].to_vec()).unwrap()
}

pub fn xml(fields: &[(&str, &str)]) -> String {
    let elements = fields.iter().map(|(name, text)| {
        format!("<{name}><![CDATA[{}]]></{name}>", text.replace("]]>", "]]]]><![CDATA[>"))
    });
    format!("<xml>{}</xml>", elements.collect::<Vec<_>>().join("\n"))
}

pub(super) fn field(xml: &str, name: &str) -> String {
    let (_, rest) = xml.split_once(&format!("<{name}>")).expect(xml);
    let (text, _) = rest.split_once(&format!("</{name}>")).unwrap();
    let sections = text.strip_prefix("<![CDATA[").and_then(|text| text.strip_suffix("]]>"));
    sections.unwrap_or(text).replace("]]><![CDATA[", "")
}

/// The XML of a message, with the `fields` of its kind.
pub(super) fn message(to: &str, from: &str, id: u64, fields: &[(&str, &str)]) -> String {
    let (id, time) = (id.to_string(), jiff::Timestamp::now().as_second().to_string());
    let head = [("ToUserName", to), ("FromUserName", from), ("CreateTime", &time), ("MsgId", &id)];
    xml(&[&head, fields].concat())
}

/// A timestamp and a nonce.
pub(super) fn stamp() -> (String, String) {
    (jiff::Timestamp::now().as_second().to_string(), fastrand::u64(..).to_string())
}

pub(super) fn error(code: i64) -> Json<Value> {
    let words = match code {
        0 => "ok",
        40164 | 60020 => "not allow to access from your ip, client ip: 203.0.113.7",
        _ => "refused",
    };
    Json(json!({ "errcode": code, "errmsg": words }))
}

#[derive(Default)]
pub(super) struct Account {
    pub generation: u32,
    /// What every call with a token gets.
    pub denial: Option<i64>,
    /// What the next message gets.
    pub next_error: Option<i64>,
    pub media: HashMap<String, Vec<u8>>,
    /// What each upload looks like in the chat.
    uploads: HashMap<String, (String, String)>,
    pub shown: HashMap<String, Vec<String>>,
    /// WeCom's: when each member was sent something.
    pub sent_at: HashMap<String, Vec<std::time::Instant>>,
    pub reached_everyone: bool,
    /// WeChat's: how many more messages each person may be sent.
    pub allowance: HashMap<String, u32>,
    pub lacks_customer_service: bool,
    pub typing: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Shared(Arc<Mutex<Account>>);

impl Shared {
    pub(super) fn lock(&self) -> MutexGuard<'_, Account> {
        self.0.lock().unwrap()
    }

    /// Answers with what `call` gives, if the token and the address are good.
    pub(super) fn authorised<T>(
        &self,
        query: &Params,
        call: impl FnOnce(&mut Account) -> Result<T, i64>,
    ) -> Result<T, Json<Value>> {
        let mut account = self.lock();
        if query.get("access_token") != Some(&account.token()) {
            return Err(error(42001));
        }
        account.denial.map_or_else(|| call(&mut account), Err).map_err(error)
    }
}

impl Account {
    fn token(&self) -> String {
        format!("wx-access-{}", self.generation)
    }

    pub(super) fn grant(&self) -> Json<Value> {
        Json(json!({ "access_token": self.token(), "expires_in": 7200 }))
    }

    /// What the person sees of a message whose type must be one of `kinds`.
    pub(super) fn appearance(&mut self, body: &Value, kinds: &[&str]) -> Result<String, i64> {
        self.next_error.take().map_or(Ok(()), Err)?;
        let kind = body["msgtype"].as_str().filter(|kind| kinds.contains(kind)).ok_or(40008)?;
        if matches!(kind, "text" | "markdown") {
            let text = body[kind]["content"].as_str().filter(|text| !text.is_empty());
            return Ok(text.ok_or(44004)?.to_owned());
        }
        let upload = body[kind]["media_id"].as_str().and_then(|id| self.uploads.get(id));
        Ok(upload.filter(|(uploaded_as, _)| uploaded_as == kind).ok_or(40007)?.1.clone())
    }
}

pub(super) fn media_routes() -> Router<Shared> {
    Router::new()
        .route("/cgi-bin/media/upload", post(upload))
        .route("/cgi-bin/media/get", get(download))
}

async fn upload(State(shared): State<Shared>, query: Params, mut form: Multipart) -> Response {
    let part = form.next_field().await.unwrap().unwrap();
    let name = part.file_name().filter(|_| part.name() == Some("media")).map(str::to_owned);
    let content = part.bytes().await.unwrap();
    let store = |account: &mut Account| {
        let name = name.filter(|_| content.len() > 5).ok_or(44001)?;
        let looks = match &*query["type"] {
            "image" if content.starts_with(b"\x89PNG") || content.starts_with(b"\xff\xd8") => {
                IMAGE.to_owned()
            }
            "file" => format!("<file {name}>"),
            _ => return Err(40004),
        };
        let id = format!("upload-{}", account.uploads.len());
        account.uploads.insert(id.clone(), (query["type"].clone(), looks));
        Ok(Json(json!({ "media_id": id })))
    };
    shared.authorised(&query, store).into_response()
}

async fn download(State(shared): State<Shared>, query: Params) -> Response {
    let find = |account: &mut Account| account.media.get(&query["media_id"]).cloned().ok_or(40007);
    shared.authorised(&query, find).into_response()
}
