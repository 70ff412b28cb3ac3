//! Keeping the schedules and the index in step with the subscriptions and the settings.

use std::collections::HashSet;

use jiff::SignedDuration;
use xclaw_agent::TurnRequest;
use xclaw_core::db::DbError;
use xclaw_core::repo::owners;
use xclaw_core::{OwnerId, Principal};

use super::edition::{Edition, Kind, SCHEDULES};
use super::subscriptions::{self, Subscription, Subscriptions, readable};
use crate::{JobError, Jobs};

/// A younger schedule may be for a subscription that is about to be stored.
const GRACE: SignedDuration = SignedDuration::from_mins(10);
const OWNERS_AT_A_TIME: usize = 200;

impl Jobs {
    /// The subscription to `edition` that the settings make, and whose it is.
    pub(super) fn configured_brief(&self, edition: Edition) -> Option<(OwnerId, Subscription)> {
        let setting = self.0.settings.market.briefs.iter().rfind(|it| {
            it.market == edition.market
                && if edition.kind == Kind::Open { it.before_open } else { it.after_close }
        })?;
        let speaker = Principal::unauthenticated().owner(OwnerId::DEFAULT_CHAT_ID).ok()?;
        let conversation = TurnRequest::MAIN_CONVERSATION.into();
        Some((
            speaker,
            Subscription { edition, conversation, target: setting.target.clone(), report: false },
        ))
    }

    /// The speaker's own subscription comes before that of the settings.
    pub(super) fn subscription(
        &self,
        speaker: &OwnerId,
        own: &Subscriptions,
        edition: Edition,
    ) -> Option<Subscription> {
        let configured = || self.configured_brief(edition).filter(|(whose, _)| whose == speaker);
        own.get(edition).cloned().or_else(|| Some(configured()?.1))
    }

    pub(super) async fn is_subscribed_to(&self, edition: Edition) -> Result<bool, DbError> {
        Ok(self.configured_brief(edition).is_some()
            || subscriptions::has_any(&self.0.db, edition).await?)
    }

    /// Leaves a schedule for each edition that has subscribers, and for no other.
    pub(super) async fn schedule_briefs(&self) -> Result<(), JobError> {
        let scheduler = &self.0.ports.scheduler;
        let existing = scheduler.list(SCHEDULES).await?;
        for edition in Edition::all() {
            let put_at = existing.iter().find(|(name, _)| *name == edition.name()).map(|it| it.1);
            if let Some(put_at) = put_at {
                let is_young = self.0.market.now().duration_since(put_at) < GRACE;
                if is_young || self.is_subscribed_to(edition).await? {
                    continue;
                }
                scheduler.remove(&edition.name()).await?;
            }
            // Also after a removal, as someone may have subscribed during it.
            if self.is_subscribed_to(edition).await? {
                scheduler.put(&edition.schedule()?).await?;
            }
        }
        Ok(())
    }

    /// Rebuilds the index from the owners' records, and the schedules from the index.
    pub(crate) async fn repair_briefs(&self) -> Result<(), JobError> {
        let reindexed = self.reindex_briefs().await;
        self.schedule_briefs().await?;
        Ok(reindexed?)
    }

    async fn reindex_briefs(&self) -> Result<(), DbError> {
        let (db, mut subscribed, mut after) = (&self.0.db, Vec::new(), None);
        loop {
            let mut page = owners::list(db, after.as_ref(), OWNERS_AT_A_TIME).await?;
            let loads: Vec<_> = page.iter().map(|it| Subscriptions::load(db, it)).collect();
            for (speaker, own) in page.iter().zip(futures::future::join_all(loads).await) {
                let all = readable(own)?.into_iter().flat_map(|own| own.all);
                subscribed.extend(all.map(|it| (it.edition, speaker.clone())));
            }
            after = page.pop();
            if after.is_none() {
                break;
            }
        }
        for edition in Edition::all() {
            let indexed = subscriptions::indexed(db, edition).await?;
            let wanted = subscribed.iter().filter(|it| it.0 == edition).map(|it| &it.1);
            let wanted: Vec<_> = wanted.cloned().collect();
            for (these, those) in [(&indexed, &wanted), (&wanted, &indexed)] {
                let those: HashSet<_> = those.iter().map(OwnerId::key).collect();
                for speaker in these {
                    if !those.contains(&speaker.key()) {
                        readable(subscriptions::reindex(db, edition, speaker).await)?;
                    }
                }
            }
        }
        Ok(())
    }
}
