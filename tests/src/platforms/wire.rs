//! The platform's end of a long connection with JSON frames, for a test to drive.

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::Value;

use super::PATIENCE;

pub struct Wire(pub(super) WebSocket);

impl Wire {
    pub async fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).await.unwrap();
    }

    /// `None` once the product has hung up.
    pub async fn receive(&mut self) -> Option<Value> {
        loop {
            let message = tokio::time::timeout(PATIENCE, self.0.recv()).await.expect("no frame");
            if let Message::Text(text) = message?.ok()? {
                return Some(serde_json::from_str(&text).unwrap());
            }
        }
    }

    pub async fn close(&mut self, code: u16) {
        self.0.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await.unwrap();
    }
}
