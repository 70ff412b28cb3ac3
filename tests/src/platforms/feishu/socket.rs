//! The long connection. A test drives it frame by frame, so it answers no ping by itself.

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use prost::Message as _;
use serde_json::{Value, json};

use super::{APP_ID, APP_SECRET, Shared};
use crate::platforms::PATIENCE;

const SERVICE: i32 = 7;

/// Optional fields, to see that the required ones were written.
#[derive(prost::Message)]
struct Wire {
    #[prost(uint64, optional, tag = "1")]
    seq: Option<u64>,
    #[prost(uint64, optional, tag = "2")]
    log: Option<u64>,
    #[prost(int32, optional, tag = "3")]
    service: Option<i32>,
    #[prost(int32, optional, tag = "4")]
    method: Option<i32>,
    #[prost(btree_map = "string, string", tag = "5")]
    headers: std::collections::BTreeMap<String, String>,
    #[prost(bytes = "vec", tag = "8")]
    payload: Vec<u8>,
}

pub struct Connection(WebSocket);

pub(super) fn router() -> Router<Shared> {
    Router::new().route("/callback/ws/endpoint", post(endpoint)).route("/ws", get(upgrade))
}

async fn endpoint(State(state): State<Shared>, Json(body): Json<Value>) -> Json<Value> {
    if body != json!({ "AppID": APP_ID, "AppSecret": APP_SECRET }) {
        return Json(json!({ "code": 514, "msg": "auth failed" }));
    }
    let base = state.lock().unwrap().url.replace("http:", "ws:");
    let url = format!("{base}/ws?device_id=1&service_id={SERVICE}");
    Json(json!({ "code": 0, "data": { "URL": url, "ClientConfig": { "PingInterval": 1 } } }))
}

async fn upgrade(State(state): State<Shared>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |socket| {
        state.lock().unwrap().connections.push_back(Connection(socket));
    })
}

impl Connection {
    /// Sends `event` in `sum` frames, the last first, and returns the acknowledgement's code.
    pub async fn deliver(&mut self, event: &Value, sum: usize) -> u64 {
        let (payload, id) = (event.to_string(), fastrand::u64(..).to_string());
        for (seq, piece) in payload.as_bytes().chunks(payload.len().div_ceil(sum)).enumerate().rev()
        {
            let (sum, seq) = (sum.to_string(), seq.to_string());
            let headers = [("type", "event"), ("message_id", &id), ("sum", &sum), ("seq", &seq)];
            self.write(1, &headers, piece).await;
        }
        loop {
            let frame = self.read().await.expect("the connection ended");
            if frame.method == Some(1) {
                assert_eq!(frame.headers["message_id"], id);
                let answer: Value = serde_json::from_slice(&frame.payload).unwrap();
                return answer["code"].as_u64().unwrap();
            }
            self.write(0, &[("type", "pong")], b"").await;
        }
    }

    /// Answers nothing until the product hangs up, and returns how many pings it sent.
    pub async fn fall_silent(mut self) -> usize {
        let mut pings = 0;
        while let Some(frame) = self.read().await {
            assert_eq!((frame.method, &*frame.headers["type"]), (Some(0), "ping"));
            pings += 1;
        }
        pings
    }

    async fn write(&mut self, method: i32, headers: &[(&str, &str)], payload: &[u8]) {
        let frame = Wire {
            seq: Some(1),
            log: Some(2),
            service: Some(SERVICE),
            method: Some(method),
            headers: headers.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            payload: payload.into(),
        };
        self.0.send(Message::binary(frame.encode_to_vec())).await.unwrap();
    }

    async fn read(&mut self) -> Option<Wire> {
        let message = tokio::time::timeout(PATIENCE, self.0.recv()).await.unwrap();
        let Message::Binary(bytes) = message?.ok()? else { return None };
        let frame = Wire::decode(bytes).unwrap();
        assert!(frame.seq.is_some() && frame.log.is_some() && frame.service == Some(SERVICE));
        Some(frame)
    }
}
