//! Tencent's bars, page by page from whichever of its hosts answers.

use std::time::Duration;

use xclaw_finance::{Bar, Symbol};

use super::order::{Order, days_in};
use super::series::ordered;
use crate::cache::Lifetime;
use crate::sources::bars::tencent;
use crate::sources::{QuoteFeed, Tencent};
use crate::{Failure, MarketData, MarketError, Source, SourceError};

const VENUE_LIFETIME: Lifetime = Lifetime::Fixed(Duration::from_secs(24 * 3600));

impl MarketData {
    pub(super) async fn tencent_bars(&self, order: &Order<'_>) -> Result<Vec<Bar>, SourceError> {
        let Order { symbol, period, adjust, .. } = *order;
        let Some(key) = self.tencent_key(symbol).await? else { return Ok(Vec::new()) };
        let (wanted, mut bars) = (order.days / days_in(period).0, Vec::<Bar>::new());
        while bars.len() < wanted {
            let oldest = bars.first().map(|bar| bar.date);
            // A later page ends with a bar that is at hand, so it can never rightly be empty.
            let count = (wanted - bars.len()).min(tencent::PAGE) + usize::from(oldest.is_some());
            let page = tencent::Page { symbol, key: &key, period, adjust, end: oldest, count };
            let mut older = ordered(self.tencent_page(&page).await?, |bar| bar.date);
            older.retain(|bar| oldest.is_none_or(|oldest| bar.date < oldest));
            let exhausted = older.len() * 2 <= count;
            bars.splice(..0, older);
            if exhausted {
                break;
            }
        }
        Ok(bars)
    }

    async fn tencent_page(&self, page: &tencent::Page<'_>) -> Result<Vec<Bar>, SourceError> {
        let mut hosts = tencent::HOSTS;
        hosts.sort_by_key(|(host, _)| self.fetcher.is_resting(*host));
        let mut result = Err(SourceError::Empty);
        for (host, prefix) in hosts {
            let read = |reply: &str| match page.read(reply) {
                Some(bars) if bars.is_empty() && page.end.is_some() => Err(SourceError::Empty),
                bars => bars.ok_or(SourceError::Format),
            };
            result = self.fetcher.get(host, &format!("{prefix}{}", page.target()), read).await;
            if result.is_ok() {
                break;
            }
        }
        result
    }

    async fn tencent_key(&self, symbol: &Symbol) -> Result<Option<String>, SourceError> {
        if let Some(key) = tencent::key(symbol) {
            return Ok(Some(key));
        }
        let fetch = async {
            let key = Tencent.quote_key(symbol);
            let failed = |error| vec![Failure { source: Source::Tencent, error }];
            let rows = self.rows(&Tencent, &key).await.map_err(failed);
            let rows = rows.map_err(MarketError::Unavailable)?;
            let row = rows.get(&key).ok_or(MarketError::NotFound { unanswered: Vec::new() })?;
            Ok(format!("us{}", row.text(2)))
        };
        match self.cached(&format!("venue/{symbol}"), VENUE_LIFETIME, fetch).await {
            Err(MarketError::Unavailable(mut failures)) => {
                Err(failures.pop().map_or(SourceError::Format, |failure| failure.error))
            }
            key => Ok(key.ok()),
        }
    }
}
