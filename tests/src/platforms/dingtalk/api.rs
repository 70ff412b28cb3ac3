//! The calls that DingTalk's stand-in answers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{self, Multipart, Path, Query, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{APP_KEY, ROBOT, SECRET, State};
use crate::platforms::IMAGE;
use crate::platforms::wire::Wire;

type Shared = extract::State<Arc<Mutex<State>>>;
type Parameters = Query<HashMap<String, String>>;
type Answer = Result<Json<Value>, (StatusCode, Json<Value>)>;

pub(super) fn router(state: Arc<Mutex<State>>) -> Router {
    Router::new()
        .route("/v1.0/{*path}", post(call))
        .route("/robot/sendBySession", post(reply))
        .route("/media/upload", post(upload))
        .route("/files/{code}", get(file))
        .route("/connect", get(connect))
        .with_state(state)
}

fn require(holds: bool, status: u16, code: &str) -> Result<(), (StatusCode, Json<Value>)> {
    let error = Json(json!({ "code": code, "message": "refused" }));
    if holds { Ok(()) } else { Err((status.try_into().unwrap(), error)) }
}

/// As the older host refuses.
fn expect(holds: bool, code: i64, words: &str) -> Result<(), (StatusCode, Json<Value>)> {
    let error = Json(json!({ "errcode": code, "errmsg": words }));
    if holds { Ok(()) } else { Err((StatusCode::OK, error)) }
}

async fn call(state: Shared, path: Path<String>, headers: HeaderMap, body: Json<Value>) -> Answer {
    let mut state = state.lock().unwrap();
    require(!state.address_denied, 403, "Forbidden.AccessDenied.IpNotInWhiteList")?;
    let credentials = |key: &str, secret: &str| {
        require(body[key] == APP_KEY && body[secret] == SECRET, 400, "invalidClientIdOrSecret")
    };
    let token = format!("ding-token-{}", state.token);
    if *path == "oauth2/accessToken" {
        credentials("appKey", "appSecret")?;
        return Ok(Json(json!({ "accessToken": token, "expireIn": 7200 })));
    }
    if *path == "gateway/connections/open" {
        credentials("clientId", "clientSecret")?;
        let topics = json!([{ "type": "CALLBACK", "topic": "/v1.0/im/bot/messages/get" }]);
        require(body["subscriptions"] == topics, 400, "invalidParameter")?;
        let ticket = format!("t+{}", fastrand::u64(..));
        state.tickets.push(ticket.clone());
        let endpoint = format!("{}/connect", state.url.replace("http", "ws"));
        return Ok(Json(json!({ "endpoint": endpoint, "ticket": ticket })));
    }
    let given = headers.get("x-acs-dingtalk-access-token");
    require(given.is_some_and(|given| *given == token), 400, "InvalidAuthentication")?;
    require(body["robotCode"] == ROBOT, 400, "invalidParameter.robotCode.notExsit")?;
    match path.as_str() {
        "robot/messageFiles/download" => {
            let code = body["downloadCode"].as_str().unwrap();
            require(state.downloads.contains_key(code), 400, "invalidParameter.downloadCode")?;
            Ok(Json(json!({ "downloadUrl": format!("{}/files/{code}", state.url) })))
        }
        "robot/oToMessages/batchSend" => state.push(body["userIds"][0].as_str().unwrap(), &body),
        "robot/groupMessages/send" => {
            state.push(body["openConversationId"].as_str().unwrap(), &body)
        }
        other => panic!("DingTalk has no {other}"),
    }
}

impl State {
    fn push(&mut self, chat: &str, body: &Value) -> Answer {
        let group = body.get("openConversationId").is_some();
        require(group == chat.starts_with("cid"), 400, "invalidParameter")?;
        if chat.starts_with("$:") {
            return Ok(Json(json!({ "processQueryKey": "key", "invalidStaffIdList": [chat] })));
        }
        let text = body["msgParam"].as_str().unwrap();
        require(text.len() <= 15_000, 400, "invalidParameter.msgParam.tooLong")?;
        let parameters: Value = serde_json::from_str(text).unwrap();
        let uploaded =
            |id: &str| &self.uploads[parameters[id].as_str().unwrap().parse::<usize>().unwrap()];
        let shown = match body["msgKey"].as_str().unwrap() {
            "sampleMarkdown" => markdown(&parameters),
            "sampleImageMsg" if uploaded("photoURL") == "image" => IMAGE.into(),
            "sampleFile" if uploaded("mediaId") == "file" => {
                format!("<file {}>", parameters["fileName"].as_str().unwrap())
            }
            other => panic!("a wrong {other}"),
        };
        self.show(chat, shown)?;
        self.pushes += 1;
        Ok(Json(json!({ "processQueryKey": "key", "invalidStaffIdList": [] })))
    }

    fn show(&mut self, chat: &str, text: String) -> Result<(), (StatusCode, Json<Value>)> {
        if let Some((status, body)) = self.next_answer.take() {
            return Err((status.try_into().unwrap(), Json(body)));
        }
        self.shown.entry(chat.into()).or_default().push(text);
        Ok(())
    }
}

fn markdown(fields: &Value) -> String {
    assert!(!fields["title"].as_str().unwrap().is_empty());
    fields["text"].as_str().unwrap().into()
}

async fn reply(state: Shared, query: Parameters, body: Json<Value>) -> Answer {
    let mut state = state.lock().unwrap();
    expect(!state.address_denied, 60020, "not allow to access from your ip")?;
    expect(!state.sessions_expired, 300001, "expired")?;
    expect(body["msgtype"] == "markdown", 40035, "unknown msgtype")?;
    expect(body.to_string().len() <= 20_000, 460101, "message too long")?;
    state.mentioned_everyone |= body["at"]["isAtAll"] == true;
    let chat = state.sessions[query["session"].parse::<usize>().unwrap()].clone();
    state.show(&chat, markdown(&body["markdown"]))?;
    Ok(Json(json!({ "errcode": 0, "errmsg": "ok" })))
}

async fn upload(state: Shared, query: Parameters, mut form: Multipart) -> Answer {
    let mut fields = HashMap::new();
    while let Some(field) = form.next_field().await.unwrap() {
        let name = (field.name().unwrap().to_owned(), field.file_name().is_some());
        fields.insert(name, field.bytes().await.unwrap());
    }
    let mut state = state.lock().unwrap();
    expect(!state.address_denied, 60020, "not allow to access from your ip")?;
    expect(query["access_token"] == format!("ding-token-{}", state.token), 40014, "bad token")?;
    expect(!fields[&("media".to_owned(), true)].is_empty(), 44001, "empty media")?;
    state.uploads.push(String::from_utf8_lossy(&fields[&("type".to_owned(), false)]).into());
    Ok(Json(json!({ "errcode": 0, "media_id": (state.uploads.len() - 1).to_string() })))
}

async fn file(state: Shared, Path(code): Path<String>) -> Vec<u8> {
    state.lock().unwrap().downloads[&code].clone()
}

async fn connect(state: Shared, query: Parameters, upgrade: WebSocketUpgrade) -> Response {
    if state.lock().unwrap().tickets.pop_if(|ticket| *ticket == query["ticket"]).is_none() {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    upgrade.on_upgrade(|socket| async move { state.lock().unwrap().wires.push(Wire(socket)) })
}
