//! The calls that QQ's stand-in answers.

use std::sync::{Arc, Mutex};

use axum::extract::{self, Path, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{APP_ID, SECRET, State};
use crate::platforms::IMAGE;
use crate::platforms::wire::Wire;

type Shared = extract::State<Arc<Mutex<State>>>;
type Answer<T = Json<Value>> = Result<T, (StatusCode, Json<Value>)>;

pub(super) fn router(state: Arc<Mutex<State>>) -> Router {
    Router::new()
        .route("/app/getAppAccessToken", post(token))
        .route("/gateway", get(gateway))
        .route("/websocket", get(connect))
        .route("/v2/{kind}/{chat}/messages", post(message))
        .route("/v2/{kind}/{chat}/files", post(upload))
        .route("/files/{index}", get(file))
        .with_state(state)
}

fn refuse_if(wrong: bool, status: u16, code: u32) -> Answer<()> {
    let error = Json(json!({ "code": code, "err_code": 40011000, "message": "refused" }));
    if wrong { Err((status.try_into().unwrap(), error)) } else { Ok(()) }
}

impl State {
    pub(super) fn token(&self) -> String {
        format!("qq-token-{}", self.token)
    }

    fn admit(&self, headers: &HeaderMap) -> Answer<()> {
        refuse_if(self.address_denied, 401, 11298)?;
        refuse_if(headers["authorization"] != format!("QQBot {}", self.token()), 500, 11244)
    }

    /// What a message would show.
    fn read(&self, chat: &str, body: &Value) -> Answer<String> {
        let text = match body["msg_type"].as_u64().unwrap() {
            0 => body["content"].as_str().unwrap(),
            2 if body.get("content").is_none() => {
                refuse_if(self.markdown_refused, 400, 40034127)?;
                body["markdown"]["content"].as_str().unwrap()
            }
            7 if body["media"]["file_info"] == format!("image for {chat}") => IMAGE,
            other => panic!("a wrong message of type {other}"),
        };
        refuse_if(text.chars().count() > 5000, 400, 40054007)?;
        refuse_if(self.links_refused && text.contains("://"), 400, 40054010)?;
        Ok(text.into())
    }
}

async fn token(state: Shared, body: Json<Value>) -> Answer {
    refuse_if(body["appId"] != APP_ID || body["clientSecret"] != SECRET, 200, 100016)?;
    Ok(Json(json!({ "access_token": state.lock().unwrap().token(), "expires_in": "7200" })))
}

async fn gateway(state: Shared, headers: HeaderMap) -> Answer {
    let state = state.lock().unwrap();
    state.admit(&headers)?;
    Ok(Json(json!({ "url": format!("{}/websocket", state.url.replace("http", "ws")) })))
}

async fn connect(state: Shared, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(|socket| async move { state.lock().unwrap().wires.push(Wire(socket)) })
}

async fn message(
    state: Shared,
    Path((kind, chat)): Path<(String, String)>,
    headers: HeaderMap,
    body: Json<Value>,
) -> Answer {
    let mut state = state.lock().unwrap();
    state.admit(&headers)?;
    let group = chat.starts_with("GROUP");
    assert_eq!(kind, if group { "groups" } else { "users" });
    if let Some((status, body)) = state.next_answer.take() {
        return Err((status.try_into().unwrap(), Json(body)));
    }
    let (text, number) = (state.read(&chat, &body), body["msg_seq"].as_u64());
    if let Some(id) = body["msg_id"].as_str() {
        refuse_if(state.windows_closed, 400, 40034005)?;
        let (window, number) = (state.windows.get_mut(id).unwrap(), number.unwrap_or(1));
        assert_eq!(window.chat, chat);
        refuse_if(window.numbers.contains(&number), 400, 40054005)?;
        refuse_if(window.replies >= if group { 5 } else { 4 }, 400, 40034128)?;
        window.numbers.push(number);
        window.replies += u32::from(text.is_ok());
    } else {
        refuse_if(state.pushes_refused, 400, 40054013)?;
    }
    let text = text?;
    state.mentioned_everyone |= text.contains("<qqbot-at-everyone") || text.contains("@everyone");
    state.numbers.push(number);
    state.shown.entry(chat).or_default().push(text);
    Ok(Json(json!({ "id": "sent", "timestamp": jiff::Timestamp::now() })))
}

async fn upload(
    state: Shared,
    Path((_, chat)): Path<(String, String)>,
    headers: HeaderMap,
    body: Json<Value>,
) -> Answer {
    state.lock().unwrap().admit(&headers)?;
    let content = BASE64_STANDARD.decode(body["file_data"].as_str().unwrap()).unwrap();
    let is_image = content.starts_with(b"\x89PNG") || content.starts_with(b"\xff\xd8");
    refuse_if(!is_image || body["file_type"] != 1 || body["srv_send_msg"] != false, 400, 850019)?;
    Ok(Json(json!({ "file_info": format!("image for {chat}"), "ttl": 3600 })))
}

async fn file(state: Shared, Path(index): Path<usize>) -> Vec<u8> {
    state.lock().unwrap().downloads[index].clone()
}
