//! A durable queue that keeps order within a group and delivers at least once.

use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;

/// A message to send. `group` and `dedup` are 1 to 128 printable ASCII characters: use hashes.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// A group's next message is held back while an earlier one is in flight.
    pub group: String,
    /// A message that repeats this id within five minutes may be dropped. Consumers must still
    /// expect duplicates.
    pub dedup: String,
    pub body: String,
}

impl Outgoing {
    pub const BODY_BYTES: usize = 1024 * 1024;

    /// With `body` as JSON.
    pub fn json(group: &str, dedup: &str, body: &impl Serialize) -> Self {
        // JSON allows these two characters, and SQS does not. An empty body is refused when sent.
        let body = serde_json::to_string(body).unwrap_or_default();
        let body = body.replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff");
        Self { group: group.into(), dedup: dedup.into(), body }
    }

    /// Refuses what SQS would refuse. Every adapter calls this first.
    pub fn check(&self) -> Result<(), QueueError> {
        let is_id =
            |id: &str| (1..=128).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_graphic());
        let refused = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
        if !is_id(&self.group) || !is_id(&self.dedup) {
            Err(QueueError::Invalid("an id is not 1 to 128 printable ASCII characters".into()))
        } else if !(1..=Self::BODY_BYTES).contains(&self.body.len()) {
            Err(QueueError::Invalid("the body is empty or larger than 1 MiB".into()))
        } else if self.body.contains(refused) {
            Err(QueueError::Invalid("the body holds a control character".into()))
        } else {
            Ok(())
        }
    }
}

/// Stands for one delivery of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt(pub String);

#[derive(Clone, Debug)]
pub struct Received {
    pub receipt: Receipt,
    pub body: String,
}

impl Received {
    /// How often a message is delivered before its queue moves it to the dead letters.
    pub const MOST_TIMES: u32 = 20;
}

/// Message counts. SQS gives them approximately.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    pub waiting: u64,
    pub in_flight: u64,
    pub dead: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueueError {
    #[error("the queue refuses the message: {0}")]
    Invalid(String),
    #[error("the queue failed: {0}")]
    Failed(String),
}

/// Durations count in whole seconds. A message that was received 20 times without being
/// acknowledged moves to the dead letters, as a backstop for a consumer that always crashes.
#[async_trait]
pub trait Queue: Send + Sync {
    /// Returns once the message is durable.
    async fn send(&self, message: &Outgoing) -> Result<(), QueueError>;

    /// Waits up to `wait` (20 s at most) for a message, and hides it for `hide`.
    async fn receive(&self, hide: Duration, wait: Duration)
    -> Result<Option<Received>, QueueError>;

    /// Hides a received message until `hide` from now. Zero hands it back at once. With the
    /// receipt of an earlier delivery it may fail.
    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<(), QueueError>;

    /// Removes a received message for good. With the receipt of an earlier delivery it may fail,
    /// or leave the message where it is.
    async fn acknowledge(&self, receipt: &Receipt) -> Result<(), QueueError>;

    /// Keeps a message that cannot be handled where an operator can find it.
    async fn dead_letter(&self, message: &Outgoing) -> Result<(), QueueError>;

    async fn depth(&self) -> Result<Depth, QueueError>;
}
