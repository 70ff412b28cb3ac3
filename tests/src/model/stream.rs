//! Sends a reply's events at the pace that the test chose.

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use tokio::sync::mpsc;

use super::answer::Pace;

const PIECES: usize = 3;
const KEEP_ALIVE: &str = ": keep-alive\n\nevent: ping\ndata: {\"type\":\"ping\"}\n\n";
const KEEP_ALIVE_EVERY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Events {
    frames: Vec<String>,
    midway: Option<usize>,
}

impl Events {
    pub(super) fn data(&mut self, data: impl std::fmt::Display) {
        self.frames.push(format!("data: {data}\n\n"));
    }

    /// An event that is named after its `type`.
    pub(super) fn named(&mut self, event: Value) {
        self.frames.push(format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    }

    /// Marks where a reply is held or broken off. The first mark counts.
    pub(super) fn mark_midway(&mut self) {
        self.midway.get_or_insert(self.frames.len());
    }

    pub(super) fn send(self, pace: Pace) -> Response {
        let (sender, mut receiver) = mpsc::channel(1);
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                _ = self.play(pace, &sender) => {}
            }
        });
        let body = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        ([("content-type", "text/event-stream")], Body::from_stream(body)).into_response()
    }

    async fn play(self, pace: Pace, sender: &mpsc::Sender<io::Result<String>>) -> Option<()> {
        if let Some(gate) = pace.queued {
            let mut opened = std::pin::pin!(gate.pass());
            while tokio::time::timeout(KEEP_ALIVE_EVERY, &mut opened).await.is_err() {
                sender.send(Ok(KEEP_ALIVE.into())).await.ok()?;
            }
        }
        let midway = self.midway.unwrap_or(1);
        for (at, frame) in self.frames.into_iter().enumerate() {
            if at == midway {
                if let Some(gate) = &pace.midway {
                    gate.pass().await;
                }
                if pace.broken_off {
                    // The server discards what it has not yet written when a body fails.
                    tokio::time::sleep(Duration::from_millis(20)).await;
                    return sender.send(Err(io::ErrorKind::ConnectionAborted.into())).await.ok();
                }
            }
            sender.send(Ok(frame)).await.ok()?;
        }
        Some(())
    }
}

/// `text` in a few pieces, none of them empty.
pub(super) fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(characters.len().div_ceil(PIECES).max(1)).map(String::from_iter).collect()
}
