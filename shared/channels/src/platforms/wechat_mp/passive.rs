//! Passive replies: the answer is the response to one of WeChat's three deliveries of a message.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use xclaw_core::Principal;
use xclaw_core::db::{Changes, Db, DbError, Record};
use xclaw_core::ports::{Expect, Key};

use super::{NAME, WeChat};
use crate::Incoming;
use crate::outbox::Outbox;

const DELIVERIES: u32 = 3;
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const REMEMBERED: Duration = Duration::from_secs(90 * 24 * 3600);

/// WeChat has said that the account lacks the customer-service API.
#[derive(Serialize, Deserialize)]
struct Denial {
    at: Timestamp,
}

impl Record for Denial {}

impl WeChat {
    pub(super) async fn is_passive(&self, db: &Db) -> Result<bool, DbError> {
        Ok(self.client.is_none() || self.denied_at(db).await?.is_some())
    }

    pub(super) async fn denied_at(&self, db: &Db) -> Result<Option<Timestamp>, DbError> {
        Ok(db.get::<Denial>(&self.denial_key()).await?.map(|denial| denial.value.at))
    }

    pub(super) async fn remember(&self, db: &Db, denied: bool) -> Result<(), DbError> {
        let (key, mut changes) = (self.denial_key(), Changes::default());
        let (denial, until) = (Denial { at: db.clock().now() }, db.clock().after(REMEMBERED));
        match denied {
            true => changes.put_until(key, &denial, Expect::Anything, until),
            false => changes.delete(key, Expect::Anything),
        };
        db.commit(changes).await.map(drop)
    }

    fn denial_key(&self) -> Key {
        Key::new(format!("wechat_mp#{}", self.app_id), "denial")
    }

    /// The response to a delivery that `arrived` then, or `None` if the next is to have it. Nothing
    /// is collected once WeChat may have stopped listening, as that would lose it.
    pub(super) async fn wait_for_reply(
        &self,
        db: &Db,
        message: &Incoming,
        arrived: Instant,
    ) -> Result<Option<String>, DbError> {
        let Ok(owner) = Principal::platform(NAME, false).owner(&message.chat) else {
            return Ok(Some(String::new()));
        };
        let outbox = Outbox::of_chat(db, &owner, self);
        let is_last = outbox.count_delivery(&message.origin).await? >= DELIVERIES;
        loop {
            let is_over = arrived.elapsed() + LOOK_AGAIN >= self.patience;
            let text = outbox.collect(&message.origin, is_over && is_last).await?;
            if text.is_some() || is_over {
                return Ok(text);
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }
}
