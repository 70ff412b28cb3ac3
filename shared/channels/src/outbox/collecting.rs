//! Emptying an outbox into a webhook's own response, where nothing can be sent any other way.

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::Expect;

use super::tray::{LATE, Part, Tray, in_place_of};
use super::{Heard, Kind, Outbox, reply_id};
use crate::Origin;

const MORE: &str = "\n\n（未完，回复“继续”查看）";
const NOT_YET: &str = "还在处理，请稍后回复“继续”查看结果。";

/// The response to one message. Each of its deliveries gets the same, as only one is listened to.
#[derive(Serialize, Deserialize)]
struct Collected {
    text: String,
}

impl Record for Collected {}

/// How often the platform has delivered one message.
#[derive(Serialize, Deserialize)]
struct Delivered {
    times: u32,
}

impl Record for Delivered {}

impl Outbox<'_> {
    /// Which delivery of `origin` this is, from 1.
    pub(crate) async fn count_delivery(&self, origin: &Origin) -> Result<u32, DbError> {
        let key = self.key("delivered", &origin.id);
        loop {
            let old = self.db.get::<Delivered>(&key).await?;
            let times = old.as_ref().map_or(0, |old| old.value.times) + 1;
            let mut changes = Changes::default();
            changes.replace_until(key.clone(), &Delivered { times }, old.as_ref(), self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(times);
            }
        }
    }

    /// One part's worth of what is waiting, oldest first, once the reply to `origin` is among it.
    /// It is empty if that reply has gone another way. `None` means that there is nothing yet. With
    /// `last_chance` there is always something, if only how to ask for the reply later.
    pub(crate) async fn collect(
        &self,
        origin: &Origin,
        last_chance: bool,
    ) -> Result<Option<String>, DbError> {
        let (key, heard, reply) =
            (self.key("collected", &origin.id), self.key("heard", &origin.id), reply_id(origin));
        loop {
            let (collected, heard, posted) = tokio::try_join!(
                self.db.get::<Collected>(&key),
                self.db.get::<Heard>(&heard),
                self.delivery(&reply),
            )?;
            if let Some(collected) = collected {
                return Ok(Some(collected.value.text));
            }
            // Until the worker has heard the message, it must still find what was kept.
            let ready = posted.is_some() || (last_chance && heard.is_some());
            // Read second, so that it holds a reply that was seen to be posted.
            let old = if ready { self.tray().await? } else { None };
            let mut changes = Changes::default();
            let text = match old.filter(|old| !old.value.is_claimed(self.db.clock().now())) {
                Some(old) => {
                    let mut tray = old.value.clone();
                    let asked_anew = tray.parcels.iter().any(|parcel| parcel.id == reply);
                    let current = (asked_anew || posted.is_none()).then_some(&*reply);
                    let text = self.take(&mut tray, &mut changes, current);
                    changes.replace_until(self.tray_key(), &tray, Some(&old), self.expiry());
                    match (posted.is_some() && tray.parcels.is_empty(), text.is_empty()) {
                        (true, _) => text,
                        (false, true) => NOT_YET.into(),
                        (false, false) => text + MORE,
                    }
                }
                None if last_chance => NOT_YET.into(),
                None => return Ok(None),
            };
            let collected = Collected { text };
            changes.put_until(key.clone(), &collected, Expect::Absent, self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(Some(collected.text));
            }
        }
    }

    /// `current` is the reply that the person now expects, which no other letter may be taken for.
    fn take(&self, tray: &mut Tray, changes: &mut Changes, current: Option<&str>) -> String {
        let dialect = self.sender.dialect();
        let mut taken = String::new();
        while let Some(parcel) = tray.parcels.first_mut() {
            let is_late = (parcel.kind == Kind::Push && parcel.done == 0)
                || current
                    .is_some_and(|id| id != parcel.id && (taken.is_empty() || parcel.done == 0));
            let text = match parcel.parts.front() {
                Some(Part::Text(text)) if is_late => format!("{LATE}{text}"),
                Some(Part::Text(text)) => text.clone(),
                Some(Part::File(file)) => in_place_of(file),
                None => String::new(),
            };
            let joined = if taken.is_empty() { text } else { format!("{taken}\n\n{text}") };
            if !taken.is_empty() && (dialect.size)(&format!("{joined}{MORE}")) > dialect.limit {
                break;
            }
            taken = joined;
            parcel.advance();
            if parcel.is_empty() {
                self.mark(changes, &parcel.id, &parcel.ending());
                tray.parcels.remove(0);
            }
        }
        taken
    }
}
