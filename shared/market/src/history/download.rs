//! Getting one source's series.

use jiff::SignedDuration;
use xclaw_finance::{Adjust, Bar, Period, Symbol};

use super::order::{MOST_BARS, Order};
use super::proportional;
use super::series::{Series, ordered};
use crate::sources::bars::{eastmoney, sina, tencent};
use crate::sources::{eastmoney_quotes, yahoo};
use crate::{MarketData, Source, SourceError};

impl MarketData {
    /// The sources that can fill `order`, best first.
    pub(super) fn bar_sources(&self, order: &Order) -> Vec<Source> {
        let resting = |host| self.fetcher.is_resting(host);
        let mut sources = vec![(Source::Tencent, tencent::HOSTS.iter().all(|it| resting(it.0)))];
        if sina::covers(order.symbol, order.adjust) {
            let first = self.feeds[0].source() == Source::Sina;
            let factors = order.adjust != Adjust::None && resting(sina::FACTORS_HOST);
            sources.insert(usize::from(!first), (Source::Sina, resting(sina::HOST) || factors));
        }
        if yahoo::key(order.symbol).is_some() {
            // Its factors are its own, where those from Tencent are worked out from rounded prices.
            sources.insert(usize::from(!order.proportional), (Source::Yahoo, resting(yahoo::HOST)));
        }
        if !eastmoney_quotes::ids(order.symbol).is_empty() {
            sources.push((Source::Eastmoney, resting(eastmoney::HOST)));
        }
        sources.sort_by_key(|(_, resting)| *resting);
        sources.into_iter().map(|(source, _)| source).collect()
    }

    /// Asks every source for `symbol`'s newest bars, past the cache.
    pub(crate) async fn probe_bars(&self, symbol: &Symbol) {
        let (adjust, period, days) = (Adjust::Forward, Period::Daily, tencent::PAGE);
        let order = Order { symbol, adjust, proportional: false, period, days };
        for source in self.bar_sources(&order) {
            drop(self.download(source, &order).await);
        }
    }

    pub(super) async fn download(
        &self,
        source: Source,
        order: &Order<'_>,
    ) -> Result<Series, SourceError> {
        let now = self.now();
        match source {
            Source::Sina => self.sina_series(order).await,
            Source::Yahoo => self.yahoo_series(order).await,
            _ if order.proportional => self.made_proportional(source, order).await,
            _ => Ok(Series::published(self.as_published(source, order).await?, order, now)),
        }
    }

    async fn sina_series(&self, order: &Order<'_>) -> Result<Series, SourceError> {
        let (Order { symbol, adjust, days, .. }, now) = (*order, self.now());
        let target = sina::target(symbol, days);
        let raw = self.fetcher.get(sina::HOST, &target, |reply| sina::read(symbol, reply)).await?;
        let raw = ordered(raw, |bar| bar.date);
        if adjust == Adjust::None || raw.is_empty() {
            return Ok(Series::published(raw, order, now));
        }
        let read = |reply: &str| sina::factors(&raw, adjust, reply).ok_or(SourceError::Format);
        let target = sina::factors_target(symbol, adjust);
        let factors = self.fetcher.get(sina::FACTORS_HOST, &target, read).await?;
        Ok(Series::scaled(&raw, &factors, adjust, now))
    }

    async fn yahoo_series(&self, order: &Order<'_>) -> Result<Series, SourceError> {
        let (Order { symbol, adjust, days, .. }, now) = (*order, self.now());
        // Two trading days take three of the calendar's, with room for holidays and suspensions.
        let back = SignedDuration::from_hours(days as i64 * 38).as_secs();
        let from = if adjust == Adjust::Backward { 0 } else { (now.as_second() - back).max(0) };
        let span = format!("period1={from}&period2={}", now.as_second());
        let chart =
            self.fetcher.yahoo_chart(&yahoo::key(symbol).unwrap_or_default(), &span).await?;
        let days =
            chart.map_or(Some(Vec::new()), |it| it.days(symbol)).ok_or(SourceError::Format)?;
        let (raw, factors): (Vec<_>, Vec<_>) =
            ordered(days, |(bar, _)| bar.date).into_iter().unzip();
        if adjust == Adjust::None {
            return Ok(Series::published(raw, order, now));
        }
        let factors = factors.into_iter().map(|it| it.filter(|factor| factor.is_normal()));
        let factors = factors.collect::<Option<_>>().ok_or(SourceError::Format)?;
        Ok(Series::scaled(&raw, &anchored(factors, adjust), adjust, now))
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

    async fn as_published(
        &self,
        source: Source,
        order: &Order<'_>,
    ) -> Result<Vec<Bar>, SourceError> {
        if source == Source::Tencent {
            return self.tencent_bars(order).await;
        }
        for id in eastmoney_quotes::ids(order.symbol) {
            let target = eastmoney::target(&id, order.adjust, order.days);
            let read = |reply: &str| eastmoney::read(order.symbol, &id, reply);
            let bars = self.fetcher.get(eastmoney::HOST, &target, read).await?;
            if !bars.is_empty() {
                return Ok(ordered(bars, |bar| bar.date));
            }
        }
        Ok(Vec::new())
    }
}

/// Forward `factors` that reach back to the first day, as `adjust` wants them.
fn anchored(factors: Vec<f64>, adjust: Adjust) -> Vec<f64> {
    match (factors.first(), adjust) {
        (Some(first), Adjust::Backward) => factors.iter().map(|factor| factor / first).collect(),
        _ => factors,
    }
}
