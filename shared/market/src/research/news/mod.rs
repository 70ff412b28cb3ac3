//! News, announcements and market flashes.

mod bulletin;
mod feeds;

use std::collections::HashSet;
use std::time::Duration;

use futures::future::{OptionFuture, join};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use xclaw_finance::{Exchange, Market};

pub use bulletin::Bulletin;

use super::part::Attempt;
use super::{Fetched, Gap, Moment, Part, is_company};
use crate::{Listing, MarketData};

const LIFETIME: Duration = Duration::from_secs(2 * 60);
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How far a source's clock may run ahead of ours.
const SKEW: SignedDuration = SignedDuration::from_mins(10);
/// A notice filed on Friday evening can be dated Monday.
const POSTDATING: SignedDuration = SignedDuration::from_hours(3 * 24);

/// Each list is newest first, with the undated last.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct News {
    pub news: Option<Fetched<Stories>>,
    /// Mainland companies only.
    pub announcements: Option<Fetched<Stories>>,
    pub missing: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stories {
    pub items: Vec<Story>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    pub title: String,
    pub summary: Option<String>,
    pub publisher: Option<String>,
    /// The kind of announcement.
    pub category: Option<String>,
    pub url: Option<String>,
    pub published_at: Option<Moment>,
    /// The date that an announcement bears, often the day after it was published.
    pub notice_date: Option<Date>,
    pub recency: Recency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recency {
    /// From the last seven days.
    Recent,
    Old,
    /// With no date, or one that lies in the future.
    #[default]
    Undated,
}

impl Story {
    /// When it came out, as far as can be believed.
    fn time(&self, now: Timestamp) -> Option<Timestamp> {
        let (time, slack) = match self.published_at {
            Some(published) => (published.timestamp(), SKEW),
            None => {
                let midnight = self.notice_date?.at(0, 0, 0, 0);
                (Market::Cn.time_zone().to_timestamp(midnight).ok()?, POSTDATING)
            }
        };
        (time.duration_since(now) <= slack).then_some(time)
    }
}

impl MarketData {
    /// The newest `limit` articles about a security, and as many of its announcements.
    pub async fn news(&self, listing: &Listing, limit: usize) -> News {
        let symbol = &listing.symbol;
        let key = &symbol.to_string();
        let mut articles =
            vec![self.eastmoney_articles(listing.known_name().unwrap_or(symbol.code()))];
        if symbol.market() != Market::Cn && !symbol.is_index() {
            articles.insert(0, self.yahoo_articles(symbol));
        }
        // Notices are found by the bare code, which an index shares with some Shenzhen stock.
        let notices = (symbol.market() == Market::Cn && is_company(symbol)).then(|| {
            let mut notices = vec![self.eastmoney_notices(symbol)];
            if symbol.exchange() == Exchange::Shenzhen {
                notices.push(self.szse_notices(symbol));
            }
            self.stories(Part::Announcements, key, notices, limit)
        });
        let articles = self.stories(Part::News, key, articles, limit);
        let (articles, notices) = join(articles, OptionFuture::from(notices)).await;
        let mut missing = Vec::new();
        News {
            news: Gap::note(articles, &mut missing),
            announcements: notices.and_then(|notices| Gap::note(notices, &mut missing)),
            missing,
        }
    }

    /// The newest `limit` flashes about the markets at large.
    pub async fn flashes(&self, limit: usize) -> News {
        let flashes = self.stories(Part::Flashes, "", vec![self.eastmoney_flashes()], limit).await;
        let mut missing = Vec::new();
        News { news: Gap::note(flashes, &mut missing), announcements: None, missing }
    }

    async fn stories(
        &self,
        part: Part,
        key: &str,
        attempts: Vec<Attempt<'_, Vec<Story>>>,
        limit: usize,
    ) -> Result<Fetched<Stories>, Gap> {
        let fetched = self.part(part, key, LIFETIME, attempts).await?;
        Ok(fetched.map(|items| newest(items, self.clock.now(), limit)))
    }
}

fn newest(mut items: Vec<Story>, now: Timestamp, limit: usize) -> Stories {
    items.sort_by_cached_key(|story| std::cmp::Reverse(story.time(now)));
    // Articles are reprinted, but a company files under the same title month after month.
    let mut seen = HashSet::new();
    items.retain(|story| seen.insert((story.title.clone(), story.notice_date)));
    items.truncate(limit);
    for story in &mut items {
        story.recency = match story.time(now) {
            Some(time) if now.duration_since(time) <= RECENT => Recency::Recent,
            Some(_) => Recency::Old,
            None => Recency::Undated,
        };
    }
    Stories { items }
}
