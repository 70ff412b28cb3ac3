//! Where a platform's module puts the messages that it has verified.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tracing::Instrument;
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::limits::MESSAGE_BYTES;
use xclaw_core::ports::{Expect, Key, Outgoing, Queue, QueueError};
use xclaw_core::{Principal, id, trace};

use crate::{Content, Incoming};

/// Clones share everything.
#[derive(Clone)]
pub struct Inbox {
    db: Db,
    queue: Arc<dyn Queue>,
}

/// The body that a signature first came with.
#[derive(Serialize, Deserialize)]
struct Binding {
    body: String,
}

impl Record for Binding {}

impl Inbox {
    pub fn new(db: Db, queue: Arc<dyn Queue>) -> Self {
        Self { db, queue }
    }

    pub(crate) fn db(&self) -> &Db {
        &self.db
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.db.clock().now()
    }

    /// Returns once `message` is durable. After an error, which is logged here, the platform must
    /// be made to send it again.
    pub(crate) async fn enqueue(&self, mut message: Incoming) -> Result<(), QueueError> {
        let fits = |text: &str| {
            text.len() <= MESSAGE_BYTES
                && Outgoing::json("", "", &text).body.len() <= Outgoing::BODY_BYTES / 4 * 3
        };
        if matches!(&message.content, Content::Said { text, .. } if !fits(text)) {
            message.content = Content::TooLong;
        }
        let (span, channel) = (trace::current_or(&message.trace_id()), &message.channel);
        let sent = self.queue.send(&message.queued()).instrument(span.clone()).await;
        span.in_scope(|| match &sent {
            Ok(()) => tracing::info!(channel, "message queued"),
            Err(error) => tracing::error!(channel, %error, "cannot queue a message"),
        });
        sent
    }

    /// For a signature that does not cover the body: whether `body` is the first that came with it
    /// within `valid`, or the same again. So one that has leaked is good for nothing new.
    pub(crate) async fn bind(
        &self,
        signature: &str,
        body: &[u8],
        valid: Duration,
    ) -> Result<bool, DbError> {
        let key = Key::new(format!("signature#{}", id::digest(&[signature])), "body");
        let binding = Binding { body: hex::encode(Sha256::digest(body)) };
        let mut changes = Changes::default();
        changes.put_until(key.clone(), &binding, Expect::Absent, self.db.clock().after(valid));
        if self.db.try_commit(changes).await? {
            return Ok(true);
        }
        let first = self.db.get::<Binding>(&key).await?;
        Ok(first.is_some_and(|first| first.value.body == binding.body))
    }
}

impl Incoming {
    /// This as a queue message.
    pub fn queued(&self) -> Outgoing {
        let dedup = id::digest(&[&self.channel, &self.chat, &self.origin.id]);
        // In its conversation's group, `/stop` would wait for the very turn that it is to stop.
        let group = match self.is_stop() {
            true => dedup.clone(),
            false => id::digest(&[&self.channel, &self.chat]),
        };
        Outgoing::json(&group, &dedup, self)
    }

    /// The id that its turn will have.
    pub fn trace_id(&self) -> String {
        let owner = Principal::platform(&self.channel, self.group).owner(&self.chat);
        owner.map_or_else(|_| self.queued().dedup, |owner| owner.turn_id(&self.origin.id))
    }

    fn is_stop(&self) -> bool {
        let Content::Said { text, .. } = &self.content else { return false };
        text.trim().strip_prefix(['/', '／']).is_some_and(|name| name.eq_ignore_ascii_case("stop"))
    }
}
