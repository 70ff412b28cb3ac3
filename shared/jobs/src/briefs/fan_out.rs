//! From a firing to every subscriber's push. Each step is safe to repeat from its start.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::{Expect, Firing, Key};
use xclaw_core::{OwnerId, id};
use xclaw_finance::Symbol;

use super::edition::{Edition, Issue};
use super::reader::Reader;
use super::snapshot::{Snapshot, Survey};
use super::subscriptions::{self, Subscription, Subscriptions, readable};
use crate::push::Push;
use crate::{Job, JobError, Jobs, Outcome};

const PAGE: usize = 250;
const AT_A_TIME: usize = 50;
/// For so long after it is due, a brief waits for sources that are down.
const PATIENCE: SignedDuration = SignedDuration::from_mins(2);
const KEPT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    issue: Issue,
    /// Whose pushes to queue. Without it, the step is the first, which queues the pages.
    page: Option<Vec<OwnerId>>,
}

impl Step {
    pub(crate) fn id(&self) -> String {
        let members: String = self.page.iter().flatten().map(OwnerId::key).collect();
        // Without the first part, a page of one would have the id of its push.
        id::digest(&["step", &self.issue.name(), &members])
    }
}

/// Marks an issue whose pages are all in the queue.
#[derive(Serialize, Deserialize)]
struct Paged {}

impl Record for Paged {}

fn key(issue: &Issue, what: &str) -> Key {
    Key::new(issue.name(), what)
}

impl Jobs {
    pub(crate) async fn fire_brief(&self, firing: &Firing) -> Result<(), JobError> {
        let Some(edition) = Edition::all().find(|it| it.name() == firing.subject) else {
            return Ok(());
        };
        if !self.is_subscribed_to(edition).await? {
            return self.schedule_briefs().await;
        }
        match edition.due_by(self.0.market.calendar(), firing.at) {
            Some(issue) => self.queue_step(Step { issue, page: None }).await,
            None => Ok(()),
        }
    }

    pub(crate) async fn work_on_brief(&self, step: &Step) -> Result<Outcome, JobError> {
        let Step { issue, page } = step;
        if self.0.market.now() >= issue.useless {
            tracing::warn!(
                brief = issue.name(),
                "a brief is too late to be of use, and is skipped"
            );
            return Ok(Outcome::Done);
        }
        match page {
            None => self.queue_pages(issue).await,
            Some(speakers) => self.queue_pushes(issue, speakers).await,
        }
    }

    async fn queue_step(&self, step: Step) -> Result<(), JobError> {
        let id = step.id();
        Ok(self.enqueue(&Job::Brief(step), &id).await?)
    }

    async fn queue_pages(&self, issue: &Issue) -> Result<Outcome, JobError> {
        let (db, data, edition) = (&self.0.db, &*self.0.market, issue.edition);
        if db.get::<Paged>(&key(issue, "paged")).await?.is_some()
            || data.trading_day(edition.market, issue.date).await.trades == Some(false)
        {
            return Ok(Outcome::Done);
        }
        let mut speakers = subscriptions::indexed(db, edition).await?;
        let configured = self.configured_brief(edition).map(|(speaker, _)| speaker);
        speakers.extend(configured.filter(|speaker| !speakers.contains(speaker)));
        if db.get::<Snapshot>(&key(issue, "data")).await?.is_none() {
            // A clock a little behind the scheduler's must not be taken for an earlier hour.
            let now = data.now().max(issue.due);
            let Some(survey) = Survey::take(data, edition.market, now).await else {
                return Ok(Outcome::Done);
            };
            if survey.is_blank() && now.duration_since(issue.due) < PATIENCE {
                return Ok(Outcome::Later);
            }
            let symbols = self.followed(edition, &speakers, survey.session.date).await?;
            match survey.complete(data, &symbols).await {
                Ok(snapshot) => self.keep_first(key(issue, "data"), &snapshot).await?,
                Err(error) => return Ok(Outcome::Hopeless(error.to_string())),
            }
        }
        for page in speakers.chunks(PAGE) {
            self.queue_step(Step { issue: *issue, page: Some(page.to_vec()) }).await?;
        }
        self.keep_first(key(issue, "paged"), &Paged {}).await?;
        Ok(Outcome::Done)
    }

    async fn keep_first(&self, key: Key, record: &(impl Record + Sync)) -> Result<(), DbError> {
        let mut changes = Changes::default();
        changes.put_until(key, record, Expect::Absent, self.0.db.clock().after(KEPT));
        self.0.db.try_commit(changes).await.map(drop)
    }

    /// Everything that `speakers` hold or watch, with the most followed first.
    async fn followed(
        &self,
        edition: Edition,
        speakers: &[OwnerId],
        session: Date,
    ) -> Result<Vec<Symbol>, DbError> {
        let mut followers = BTreeMap::<Symbol, usize>::new();
        for batch in speakers.chunks(AT_A_TIME) {
            let loads: Vec<_> = batch.iter().map(|it| self.reader(edition, it, session)).collect();
            for loaded in join_all(loads).await {
                for symbol in loaded?.iter().flat_map(|(_, reader)| reader.symbols()) {
                    *followers.entry(symbol).or_default() += 1;
                }
            }
        }
        let mut followers = Vec::from_iter(followers);
        followers.sort_by_key(|(_, count)| Reverse(*count));
        Ok(followers.into_iter().map(|(symbol, _)| symbol).collect())
    }

    /// `None` unless `speaker` still subscribes.
    async fn reader(
        &self,
        edition: Edition,
        speaker: &OwnerId,
        session: Date,
    ) -> Result<Option<(Subscription, Reader)>, DbError> {
        let db = &self.0.db;
        let Some(own) = readable(Subscriptions::load(db, speaker).await)? else { return Ok(None) };
        let Some(it) = self.subscription(speaker, &own, edition) else {
            readable(subscriptions::reindex(db, edition, speaker).await)?;
            return Ok(None);
        };
        let Some(owner) = readable(self.data_owner(&it.to(speaker)).await)? else {
            return Ok(None);
        };
        Ok(Some((it, Reader::load(db, &owner, edition.market, session).await?)))
    }

    /// One subscriber's failure has the page tried again, but only after the others are served.
    async fn queue_pushes(&self, issue: &Issue, speakers: &[OwnerId]) -> Result<Outcome, JobError> {
        let Some(snapshot) = self.0.db.get::<Snapshot>(&key(issue, "data")).await? else {
            return Ok(Outcome::Hopeless(format!("the data of {} is gone", issue.name())));
        };
        let mut outcomes = Vec::new();
        for batch in speakers.chunks(AT_A_TIME) {
            let pushes = batch.iter().map(|it| self.queue_push(issue, &snapshot.value, it));
            outcomes.extend(join_all(pushes.collect::<Vec<_>>()).await);
        }
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(outcomes.into_iter().find(|it| *it != Outcome::Done).unwrap_or(Outcome::Done))
    }

    async fn queue_push(
        &self,
        issue: &Issue,
        snapshot: &Snapshot,
        speaker: &OwnerId,
    ) -> Result<Outcome, JobError> {
        let Some((it, reader)) = self.reader(issue.edition, speaker, snapshot.session).await?
        else {
            return Ok(Outcome::Done);
        };
        let text = match reader.brief(snapshot) {
            Ok(text) => text,
            Err(error) => return Ok(Outcome::Hopeless(error.to_string())),
        };
        let id = id::digest(&[&issue.name(), &speaker.key()]);
        self.push(Push { due: Some(issue.due), ..Push::new(id, it.to(speaker), text) }).await?;
        if it.report {
            self.queue_report(issue, speaker).await?;
        }
        Ok(Outcome::Done)
    }
}
