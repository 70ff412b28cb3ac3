//! A long connection whose frames are JSON, and which notices when the other end has gone quiet.

use std::time::Duration;

use futures::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use crate::socket::{Hangup, Socket};

const WRITE_TIME: Duration = Duration::from_secs(15);

pub(crate) struct JsonSocket {
    socket: Socket,
    period: Duration,
    due: Instant,
    /// Whether anything has come since the last [`Next::Beat`].
    answered: bool,
}

pub(crate) enum Next {
    Frame(Value),
    /// Time to send something that gets an answer.
    Beat,
    Closed(u16),
}

impl JsonSocket {
    pub(crate) fn new(socket: Socket, period: Duration) -> Self {
        Self { socket, period, due: Instant::now() + period, answered: true }
    }

    pub(crate) fn beat_every(&mut self, period: Duration) {
        (self.period, self.due) = (period, Instant::now() + period);
    }

    pub(crate) async fn next(&mut self) -> Result<Next, Hangup> {
        loop {
            let message = tokio::select! {
                // An answer that is waiting must be seen before the connection is called dead.
                biased;
                message = self.socket.next(), if !self.answered || Instant::now() < self.due => message,
                () = sleep_until(self.due) => {
                    if !std::mem::take(&mut self.answered) {
                        return Err(Hangup::Again("a heartbeat got no answer".into()));
                    }
                    self.due = Instant::now() + self.period;
                    return Ok(Next::Beat);
                }
            };
            self.answered = true;
            match message {
                Some(Ok(Message::Text(text))) => match serde_json::from_str(&text) {
                    Ok(frame) => return Ok(Next::Frame(frame)),
                    Err(_) => tracing::warn!("a frame that is not JSON is skipped"),
                },
                Some(Ok(Message::Close(Some(close)))) => {
                    return Ok(Next::Closed(close.code.into()));
                }
                Some(Ok(_)) => {}
                Some(Err(error)) => return Err(Hangup::Again(error.to_string())),
                None => return Err(Hangup::Again("the connection ended".into())),
            }
        }
    }

    pub(crate) async fn send(&mut self, frame: &Value) -> Result<(), Hangup> {
        self.write(Message::text(frame.to_string())).await
    }

    pub(crate) async fn ping(&mut self) -> Result<(), Hangup> {
        self.write(Message::Ping(<_>::default())).await
    }

    async fn write(&mut self, message: Message) -> Result<(), Hangup> {
        let written = timeout(WRITE_TIME, self.socket.send(message)).await;
        written
            .map_err(|_| Hangup::Again("a write timed out".into()))?
            .map_err(|error| Hangup::Again(error.to_string()))
    }
}
