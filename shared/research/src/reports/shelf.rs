//! An owner's stored reports.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xclaw_agent::ToolContext;
use xclaw_core::db::{Changes, DbError, Record};
use xclaw_core::ports::{Expect, Key, Query};
use xclaw_core::repo::owners;
use xclaw_core::{Area, OwnerId, id};

use crate::Research;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub id: u64,
    pub title: String,
    pub summary: String,
    /// The chat message.
    pub content_markdown: String,
    pub symbol_count: usize,
    /// `manual`, `chat` or `schedule`.
    pub trigger_source: String,
    pub created_at: Timestamp,
    /// What the page shows, for programs.
    pub findings: Value,
}

impl Report {
    /// How many of an owner's are kept.
    pub const KEPT: usize = 50;
    /// The page's Content-Security-Policy.
    pub const POLICY: &str =
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
}

#[derive(Serialize, Deserialize)]
struct Shelved {
    /// Its place among the owner's, which a clock could get wrong.
    number: u64,
    report: Report,
}

impl Record for Shelved {}

#[derive(Serialize, Deserialize)]
struct Page(String);

impl Record for Page {}

/// Of the call's report. It has 48 bits, so that JavaScript reads it exactly.
pub(super) fn id_of(context: &ToolContext) -> u64 {
    let digest = id::digest(&["report", &context.call]);
    let digits = digest.chars().filter_map(|digit| digit.to_digit(16)).take(12);
    digits.fold(0, |id, digit| id << 4 | u64::from(digit))
}

pub(super) fn key(owner: &OwnerId, kind: &str, id: u64) -> Key {
    Key::new(owner.area(Area::Reports), format!("{kind}#{id}"))
}

impl Research {
    /// Newest first.
    pub async fn reports(&self, owner: &OwnerId) -> Result<Vec<Report>, DbError> {
        Ok(self.shelved(owner).await?.into_iter().map(|it| it.report).collect())
    }

    pub async fn report(&self, owner: &OwnerId, id: u64) -> Result<Option<Report>, DbError> {
        Ok(self.0.db.get::<Shelved>(&key(owner, "report", id)).await?.map(|it| it.value.report))
    }

    /// As HTML.
    pub async fn report_page(&self, owner: &OwnerId, id: u64) -> Result<Option<String>, DbError> {
        Ok(self.0.db.get::<Page>(&key(owner, "page", id)).await?.map(|it| it.value.0))
    }

    async fn shelved(&self, owner: &OwnerId) -> Result<Vec<Shelved>, DbError> {
        let query = Query::new(owner.area(Area::Reports), "report#");
        let all = self.0.db.query_readable::<Shelved>(query).await?;
        let mut all: Vec<_> = all.into_iter().map(|it| it.value).collect();
        all.sort_by_key(|it| Reverse((it.number, it.report.created_at)));
        Ok(all)
    }

    /// Stores `report` and drops the oldest. If one with its id got there first, that is returned.
    pub(super) async fn shelve(
        &self,
        owner: &OwnerId,
        report: Report,
        page: String,
    ) -> Result<Report, DbError> {
        let (db, id, mut changes) = (&self.0.db, report.id, Changes::default());
        let earlier = self.shelved(owner).await?;
        let shelved = Shelved { number: earlier.first().map_or(1, |it| it.number + 1), report };
        changes.put(key(owner, "report", id), &shelved, Expect::Absent);
        changes.put(key(owner, "page", id), &Page(page), Expect::Absent);
        owners::ensure_registered(db, &mut changes, owner).await?;
        match db.commit(changes).await {
            Err(error) if error.is_conflict() => return self.report(owner, id).await?.ok_or(error),
            written => written?,
        };
        for old in earlier.iter().skip(Report::KEPT - 1) {
            if let Err(error) = self.discard(owner, old.report.id).await {
                tracing::warn!(%error, "an old report stays until the next is made");
            }
        }
        Ok(shelved.report)
    }

    async fn discard(&self, owner: &OwnerId, id: u64) -> Result<bool, DbError> {
        let (db, mut changes) = (&self.0.db, Changes::default());
        // A large record is a blob, which goes only with an item that has been read.
        if let Some(page) = db.get::<Page>(&key(owner, "page", id)).await? {
            changes.remove(&page);
        }
        let Some(report) = db.get::<Shelved>(&key(owner, "report", id)).await? else {
            return Ok(false);
        };
        changes.remove(&report);
        db.try_commit(changes).await
    }
}
