//! The recent announcements of many mainland companies, in few requests.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_finance::{Market, Symbol};

use super::feeds::{NOTICES, concerns, notice, notices_of};
use super::{Story, newest};
use crate::research::{is_company, json};
use crate::{MarketData, SourceError};

const COMPANIES: usize = 40;
const ROWS: usize = 100;
const MOST_PAGES: usize = 3;
const MOST_REQUESTS: usize = 150;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bulletin {
    /// Each list is newest first.
    notices: BTreeMap<Symbol, Vec<Story>>,
    /// The companies that have no more than is listed.
    complete: BTreeSet<Symbol>,
}

impl Bulletin {
    /// Whether there is a source for `symbol`'s announcements.
    pub fn covers(symbol: &Symbol) -> bool {
        symbol.market() == Market::Cn && is_company(symbol)
    }

    pub fn of(&self, symbol: &Symbol) -> &[Story] {
        self.notices.get(symbol).map_or(&[], Vec::as_slice)
    }

    pub fn is_complete(&self, symbol: &Symbol) -> bool {
        self.complete.contains(symbol)
    }
}

impl MarketData {
    /// What `symbols` have announced after `since`. The requests are bounded and end at the first
    /// failure, so put first what matters most. Nothing is cached.
    pub async fn bulletin(&self, symbols: &[Symbol], since: Timestamp) -> Bulletin {
        let companies: Vec<_> = symbols.iter().filter(|it| Bulletin::covers(it)).collect();
        let (mut bulletin, mut requests) = (Bulletin::default(), 0);
        for batch in companies.chunks(COMPANIES) {
            if requests + MOST_PAGES > MOST_REQUESTS {
                break;
            }
            match self.read_batch(batch, since, &mut bulletin).await {
                Ok(pages) => requests += pages,
                Err(error) => {
                    tracing::warn!(%error, "some companies' announcements were not fetched");
                    break;
                }
            }
        }
        for stories in bulletin.notices.values_mut() {
            *stories = newest(std::mem::take(stories), self.now(), usize::MAX).items;
        }
        bulletin
    }

    /// Returns how many pages that took.
    async fn read_batch(
        &self,
        batch: &[&Symbol],
        since: Timestamp,
        bulletin: &mut Bulletin,
    ) -> Result<usize, SourceError> {
        let codes = batch.iter().map(|symbol| symbol.code()).collect::<Vec<_>>().join(",");
        let first_day = Market::Cn.date_at(since);
        let is_older = |story: &Story| story.notice_date.is_some_and(|date| date < first_day);
        let is_new = |story: &Story| {
            story.published_at.map_or(!is_older(story), |time| time.timestamp() > since)
        };
        let read = |reply: &str| {
            let list = &json::object(reply)?["data"]["list"];
            let rows = json::rows(list, |row| {
                let whose: Vec<_> = batch.iter().copied().filter(|it| concerns(row, it)).collect();
                Some((notice(row).filter(|_| !whose.is_empty())?, whose))
            })?;
            Ok((list.as_array().map_or(0, Vec::len), rows.unwrap_or_default()))
        };
        let mut all_read = true;
        for page in 1..=MOST_PAGES {
            let (sent, rows) =
                self.fetcher.get(NOTICES, &notices_of(&codes, ROWS, page), read).await?;
            all_read &= rows.len() == sent;
            for (story, whose) in rows.iter().filter(|(story, _)| is_new(story)) {
                for &symbol in whose {
                    bulletin.notices.entry(symbol.clone()).or_default().push(story.clone());
                }
            }
            if sent < ROWS || rows.last().is_some_and(|(story, _)| is_older(story)) {
                bulletin.complete.extend(batch.iter().filter(|_| all_read).map(|&it| it.clone()));
                return Ok(page);
            }
        }
        Ok(MOST_PAGES)
    }
}
