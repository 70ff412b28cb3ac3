//! Emptying an outbox into a webhook's own response, where nothing can be sent any other way.

use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::Expect;

use super::tray::{LATE, Part, Tray, in_place_of};
use super::{Heard, Kind, Outbox, reply_id};
use crate::Origin;

const MORE: &str = "\n\n（未完，回复“继续”查看）";

/// The response to one message. Each of its deliveries gets the same, as only one is listened to.
#[derive(Serialize, Deserialize)]
struct Collected {
    text: String,
}

impl Record for Collected {}

impl Outbox<'_> {
    /// One part's worth of what is waiting, oldest first, once the reply to `origin` is among it.
    /// With `last_chance` it does not wait for that reply. `None` means that there is nothing yet.
    pub(crate) async fn collect(
        &self,
        origin: &Origin,
        last_chance: bool,
    ) -> Result<Option<String>, DbError> {
        let (key, heard, reply) =
            (self.key("collected", &origin.id), self.key("heard", &origin.id), reply_id(origin));
        loop {
            let (collected, heard, reply, old) = tokio::try_join!(
                self.db.get::<Collected>(&key),
                self.db.get::<Heard>(&heard),
                self.delivery(&reply),
                self.tray(),
            )?;
            if let Some(collected) = collected {
                return Ok(Some(collected.value.text));
            }
            // Until the worker has heard the message, it must still find what was kept.
            let ready = reply.is_some() || (last_chance && heard.is_some());
            let Some(old) = old.filter(|old| ready && !old.value.is_claimed(self.db.clock().now()))
            else {
                return Ok(None);
            };
            let (mut tray, mut changes) = (old.value.clone(), Changes::default());
            let mut text = self.take(&mut tray, &mut changes);
            if text.is_empty() {
                return Ok(None);
            }
            if reply.is_none() || !tray.parcels.is_empty() {
                text.push_str(MORE);
            }
            let collected = Collected { text };
            changes.put_until(key.clone(), &collected, Expect::Absent, self.expiry());
            changes.replace_until(self.tray_key(), &tray, Some(&old), self.expiry());
            if self.db.try_commit(changes).await? {
                return Ok(Some(collected.text));
            }
        }
    }

    fn take(&self, tray: &mut Tray, changes: &mut Changes) -> String {
        let dialect = self.sender.dialect();
        let mut taken = String::new();
        while let Some(parcel) = tray.parcels.first_mut() {
            let text = match parcel.parts.front() {
                Some(Part::Text(text)) if parcel.kind == Kind::Push && parcel.done == 0 => {
                    format!("{LATE}{text}")
                }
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
