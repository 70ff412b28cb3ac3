//! A FIFO queue as rows of a table. A group's oldest row is the only one that can be received.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use xclaw_core::ports::{Depth, Outgoing, Queue, QueueError, Receipt, Received, StoreError};
use xclaw_core::{Clock, id};

use crate::database::{Database, failure};

const MOST_RECEIVES: i64 = Received::MOST_TIMES as i64;
/// Both queues share them, as on AWS.
const DEAD_LETTERS: &str = "turns-dead";
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const DEDUP_SECONDS: i64 = 300;
/// How soon a receiver sees another process's send, or a message whose hiding has run out.
const POLL: Duration = Duration::from_millis(200);

const REMEMBER: &str = "INSERT INTO recent_sends (queue, dedup, expires) VALUES (?1, ?2, ?3 + ?4)
    ON CONFLICT DO UPDATE SET expires = ?3 + ?4 WHERE expires <= ?3";
const INSERT: &str = "INSERT INTO messages (queue, group_id, body) VALUES (?1, ?2, ?3)";
/// It reads only the rows ahead of the one that it finds, however many wait behind.
const NEXT: &str = "SELECT id, receives FROM messages AS this INDEXED BY messages_in_order
    WHERE queue = ?1 AND hidden_until_ms <= ?2
        AND id = (SELECT min(id) FROM messages INDEXED BY messages_by_group
            WHERE queue = ?1 AND group_id = this.group_id)
    ORDER BY id LIMIT 1";
const CLAIM: &str = "UPDATE messages
    SET receipt = ?2, hidden_until_ms = ?3, receives = receives + 1 WHERE id = ?1 RETURNING body";
const BURY: &str = "UPDATE messages SET queue = ?2, receipt = NULL WHERE id = ?1";
const HIDE: &str = "UPDATE messages SET hidden_until_ms = ?3 WHERE id = ?1 AND receipt = ?2";
const REMOVE: &str = "DELETE FROM messages WHERE id = ?1 AND receipt = ?2";
const DEPTH: &str = "SELECT
        count(*) FILTER (WHERE queue = ?1 AND hidden_until_ms <= ?3),
        count(*) FILTER (WHERE queue = ?1 AND hidden_until_ms > ?3),
        count(*) FILTER (WHERE queue = ?2)
    FROM messages WHERE queue IN (?1, ?2)";

pub(crate) struct SqliteQueue {
    database: Arc<Database>,
    clock: Arc<dyn Clock>,
    name: &'static str,
    changed: Notify,
}

impl SqliteQueue {
    pub(crate) fn new(database: Arc<Database>, clock: Arc<dyn Clock>, name: &'static str) -> Self {
        Self { database, clock, name, changed: Notify::new() }
    }

    fn now_ms(&self) -> i64 {
        self.clock.now().as_millisecond()
    }

    async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, QueueError> {
        self.database.write(|connection| write(connection).map_err(failure)).await.map_err(failed)
    }

    async fn insert(&self, queue: String, message: &Outgoing) -> Result<(), QueueError> {
        message.check()?;
        let (message, now) = (message.clone(), self.clock.now().as_second());
        self.write(move |connection| {
            let send = (&queue, &message.dedup, now, DEDUP_SECONDS);
            if connection.prepare_cached(REMEMBER)?.execute(send)? > 0 {
                let row = (&queue, &message.group, &message.body);
                connection.prepare_cached(INSERT)?.execute(row)?;
            }
            Ok(())
        })
        .await
    }

    async fn try_receive(&self, hide: Duration) -> Result<Option<Received>, QueueError> {
        // Looking first keeps an idle receiver from taking the write lock.
        let look = self.database.read(|connection| next(connection, self.name, self.now_ms()));
        if look.await.map_err(failed)?.is_none() {
            return Ok(None);
        }
        let (name, dead_letters, clock) = (self.name, DEAD_LETTERS.to_owned(), self.clock.clone());
        self.write(move |connection| {
            while let Some((row, receives)) = next(connection, name, clock.now().as_millisecond())?
            {
                if receives >= MOST_RECEIVES {
                    connection.prepare_cached(BURY)?.execute((row, &dead_letters))?;
                    tracing::error!(queue = name, "a message that kept failing was dead-lettered");
                    continue;
                }
                let delivery = id::unique().cast_signed();
                let claim = (row, delivery, hidden_until(&*clock, hide));
                let body = connection.prepare_cached(CLAIM)?.query_one(claim, |row| row.get(0))?;
                return Ok(Some(Received { receipt: Receipt(format!("{row}:{delivery}")), body }));
            }
            Ok(None)
        })
        .await
    }
}

#[async_trait]
impl Queue for SqliteQueue {
    async fn send(&self, message: &Outgoing) -> Result<(), QueueError> {
        self.insert(self.name.to_owned(), message).await?;
        self.changed.notify_waiters();
        Ok(())
    }

    async fn receive(
        &self,
        hide: Duration,
        wait: Duration,
    ) -> Result<Option<Received>, QueueError> {
        let deadline = Instant::now() + wait.min(LONGEST_WAIT);
        loop {
            // Made before looking, so that a send in between is not missed.
            let changed = self.changed.notified();
            let received = self.try_receive(hide).await?;
            if received.is_some() || Instant::now() >= deadline {
                return Ok(received);
            }
            let _ = timeout_at(deadline.min(Instant::now() + POLL), changed).await;
        }
    }

    async fn hide(&self, receipt: &Receipt, hide: Duration) -> Result<(), QueueError> {
        let (row, delivery) = parse(receipt)?;
        let change = (row, delivery, hidden_until(&*self.clock, hide));
        if self.write(move |connection| connection.prepare_cached(HIDE)?.execute(change)).await?
            == 0
        {
            return Err(QueueError::Failed("the receipt is no longer valid".into()));
        }
        self.changed.notify_waiters();
        Ok(())
    }

    async fn acknowledge(&self, receipt: &Receipt) -> Result<(), QueueError> {
        let delivery = parse(receipt)?;
        self.write(move |connection| connection.prepare_cached(REMOVE)?.execute(delivery)).await?;
        self.changed.notify_waiters();
        Ok(())
    }

    async fn dead_letter(&self, message: &Outgoing) -> Result<(), QueueError> {
        self.insert(DEAD_LETTERS.to_owned(), message).await
    }

    async fn depth(&self) -> Result<Depth, QueueError> {
        let count = |connection: &Connection| {
            let queues = (self.name, DEAD_LETTERS.to_owned(), self.now_ms());
            connection.prepare_cached(DEPTH)?.query_one(queues, |row| {
                let count = |column| row.get::<_, i64>(column).map(i64::unsigned_abs);
                Ok(Depth { waiting: count(0)?, in_flight: count(1)?, dead: count(2)? })
            })
        };
        self.database.read(count).await.map_err(failed)
    }
}

/// The row to deliver next, and how often it was received.
fn next(connection: &Connection, queue: &str, now_ms: i64) -> rusqlite::Result<Option<(i64, i64)>> {
    let mut statement = connection.prepare_cached(NEXT)?;
    statement.query_row((queue, now_ms), |row| Ok((row.get(0)?, row.get(1)?))).optional()
}

fn hidden_until(clock: &dyn Clock, hide: Duration) -> i64 {
    clock.after(Duration::from_secs(hide.as_secs())).as_millisecond()
}

/// A receipt is the row's id and a random number for this delivery of it.
fn parse(receipt: &Receipt) -> Result<(i64, i64), QueueError> {
    let parts = receipt.0.split_once(':');
    parts
        .and_then(|(row, delivery)| Some((row.parse().ok()?, delivery.parse().ok()?)))
        .ok_or_else(|| QueueError::Failed("the receipt is not from this queue".into()))
}

fn failed(error: StoreError) -> QueueError {
    QueueError::Failed(error.to_string())
}
