//! Getting one source's series.

use std::time::Duration;

use jiff::civil::Date;
use xclaw_finance::{Adjust, Bar, Period, Symbol};

use super::series::{Series, start_of};
use super::{BarsRequest, proportional};
use crate::cache::Lifetime;
use crate::sources::bars::tencent;
use crate::sources::{QuoteFeed, Tencent};
use crate::{Failure, MarketData, MarketError, Source, SourceError};

/// About forty years of days.
const MOST_BARS: usize = 16 * tencent::PAGE;
const VENUE_LIFETIME: Lifetime = Lifetime::Fixed(Duration::from_secs(24 * 3600));

/// The newest bars of a security, enough to cover a request.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub symbol: &'a Symbol,
    adjust: Adjust,
    proportional: bool,
    /// A source may give bars of this length in place of days.
    period: Period,
    days: usize,
}

impl<'a> Order<'a> {
    pub(super) fn new(symbol: &'a Symbol, request: BarsRequest, today: Date) -> Self {
        let adjust = match request.adjust {
            _ if symbol.is_index() => Adjust::None,
            Adjust::None if request.proportional => Adjust::Forward,
            adjust => adjust,
        };
        let from = request.start.or(request.end).unwrap_or(today);
        let weeks = usize::try_from(today.duration_since(from).as_hours() / (24 * 7)).unwrap_or(0);
        let earlier = request.warm_up.min(MOST_BARS) + 1;
        let days = (weeks + 1) * 5 + earlier * days_in(request.period).1;
        // A source's own weeks can be neither cut off at `end` nor adjusted afresh.
        let whole = !request.proportional && request.end.is_none_or(|end| end >= today);
        Self {
            symbol,
            adjust,
            proportional: request.proportional && adjust != Adjust::None,
            period: if whole { request.period } else { Period::Daily },
            // Rounded up, so that similar requests share what is cached.
            days: days.next_multiple_of(tencent::PAGE).min(MOST_BARS),
        }
    }

    pub(super) fn key(&self) -> String {
        let Self { symbol, adjust, proportional, period, days } = self;
        format!("{symbol}/{adjust:?}/{proportional}/{period:?}/{days}")
    }
}

/// The trading days that a bar has at least on average, and at most.
fn days_in(period: Period) -> (usize, usize) {
    match period {
        Period::Daily => (1, 1),
        Period::Weekly => (4, 5),
        Period::Monthly => (20, 23),
    }
}

impl MarketData {
    pub(super) fn bar_sources(&self, _: &Order) -> Vec<Source> {
        vec![Source::Tencent]
    }

    pub(super) async fn download(
        &self,
        source: Source,
        order: &Order<'_>,
    ) -> Result<Series, SourceError> {
        match source {
            _ if order.proportional => self.made_proportional(source, order).await,
            _ => {
                let (fetched_at, adjust) = (self.now(), order.adjust);
                let bars = self.as_published(source, order).await?;
                let raw_closes =
                    (adjust == Adjust::None).then(|| bars.iter().map(|bar| bar.close).collect());
                let proportional = order.symbol.is_index();
                Ok(Series { bars, raw_closes, adjust, proportional, fetched_at })
            }
        }
    }

    async fn made_proportional(
        &self,
        source: Source,
        order: &Order<'_>,
    ) -> Result<Series, SourceError> {
        let (fetched_at, backward) = (self.now(), order.adjust == Adjust::Backward);
        let days = if backward { MOST_BARS } else { order.days };
        let [raw, forward] =
            [Adjust::None, Adjust::Forward].map(|adjust| Order { adjust, days, ..*order });
        let mut raw = self.as_published(source, &raw).await?;
        let mut forward = self.as_published(source, &forward).await?;
        // Either may have one bar more at its old end.
        let from = raw.first().map(|bar| bar.date).max(forward.first().map(|bar| bar.date));
        if raw.len().abs_diff(forward.len()) == 1 {
            raw.retain(|bar| Some(bar.date) >= from);
            forward.retain(|bar| Some(bar.date) >= from);
        }
        // In a session the price moves between the two requests, and nothing adjusts the newest bar.
        if let (Some(raw), Some(forward)) = (raw.last(), forward.last_mut())
            && raw.open == forward.open
        {
            *forward = Bar { date: forward.date, ..*raw };
        }
        let factors = proportional::factors(&raw, &forward).ok_or(SourceError::Adjustment)?;
        Ok(Series::scaled(&raw, &anchored(factors, order.adjust), order.adjust, fetched_at))
    }

    async fn as_published(&self, _: Source, order: &Order<'_>) -> Result<Vec<Bar>, SourceError> {
        self.tencent_bars(order).await
    }

    async fn tencent_bars(&self, order: &Order<'_>) -> Result<Vec<Bar>, SourceError> {
        let Order { symbol, period, adjust, .. } = *order;
        let Some(key) = self.tencent_key(symbol).await? else { return Ok(Vec::new()) };
        let (wanted, mut bars) = (order.days / days_in(period).0, Vec::<Bar>::new());
        while bars.len() < wanted {
            let oldest = bars.first().map(|bar| bar.date);
            // The day before a bar's date would still be in its week or month.
            let end = oldest.map(|date| start_of(period, date).yesterday().unwrap_or(date));
            let count = (wanted - bars.len()).min(tencent::PAGE);
            let page = tencent::Page { symbol, key: &key, period, adjust, end, count };
            let mut older = ordered(self.tencent_page(&page).await?);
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
            let read = |reply: &str| page.read(reply).ok_or(SourceError::Format);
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

/// Forward `factors` that reach back to the first day, as `adjust` wants them.
fn anchored(factors: Vec<f64>, adjust: Adjust) -> Vec<f64> {
    match (factors.first(), adjust) {
        (Some(first), Adjust::Backward) => factors.iter().map(|factor| factor / first).collect(),
        _ => factors,
    }
}

/// Oldest first, keeping the last word on each date.
fn ordered(mut bars: Vec<Bar>) -> Vec<Bar> {
    bars.reverse();
    bars.sort_by_key(|bar| bar.date);
    bars.dedup_by_key(|bar| bar.date);
    bars
}
