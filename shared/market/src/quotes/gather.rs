//! Asking Tencent and Sina, each for what the other did not give.

use rust_decimal::Decimal;
use xclaw_finance::{Currency, ExchangeRate, Quote, Symbol};

use super::BATCH;
use crate::sources::{QuoteFeed, Row, Rows};
use crate::{Failure, MarketData, MarketError, Source, SourceError, Sourced};

type Test<'a, T> = &'a (dyn Fn(&T) -> bool + Sync);

impl MarketData {
    /// Each source is asked only for what still lacks a `good` answer. An answer that is not good
    /// is kept in case nothing better comes.
    pub(super) async fn gather<'a, W: Wanted>(
        &self,
        wanted: &'a [W],
        good: Test<'a, W::Answer>,
    ) -> Vec<Progress<'a, W>> {
        let mut feeds = self.feeds;
        feeds.sort_by_key(|feed| self.fetcher.is_resting(feed.host()));
        let mut progress: Vec<_> = wanted.iter().map(|it| Progress::new(it, good)).collect();
        for feed in feeds {
            let mut open: Vec<_> = progress.iter_mut().filter(|item| item.is_open()).collect();
            let mut down = None;
            for batch in open.chunks_mut(BATCH) {
                let keys: Vec<_> = batch.iter().map(|item| item.wanted.key(feed)).collect();
                // One failure speaks for the remaining batches, which would each wait as long.
                let rows = match down.take() {
                    Some(error) => Err(error),
                    None => self.rows(feed, &keys.join(",")).await,
                };
                for (item, key) in batch.iter_mut().zip(&keys) {
                    let read = |rows: &Rows| rows.get(key).map(|row| item.wanted.read(feed, &row));
                    let answer = rows.as_ref().map_err(Clone::clone);
                    let answer = answer.and_then(|rows| read(rows).transpose());
                    item.note(feed.source(), answer);
                }
                down = rows.err();
            }
        }
        progress
    }

    pub(crate) async fn rows(&self, feed: &dyn QuoteFeed, keys: &str) -> Result<Rows, SourceError> {
        self.fetcher.get(feed.host(), &feed.target(keys), |reply| feed.rows(reply)).await
    }
}

/// Something that a quote feed has one row for.
pub(super) trait Wanted {
    type Answer;

    fn key(&self, feed: &dyn QuoteFeed) -> String;
    fn read(&self, feed: &dyn QuoteFeed, row: &Row) -> Result<Self::Answer, SourceError>;
    fn check(answer: &Self::Answer) -> Result<(), SourceError>;
}

impl Wanted for Symbol {
    type Answer = Quote;

    fn key(&self, feed: &dyn QuoteFeed) -> String {
        feed.quote_key(self)
    }

    fn read(&self, feed: &dyn QuoteFeed, row: &Row) -> Result<Quote, SourceError> {
        feed.quote(self, row).ok_or(SourceError::Format)
    }

    fn check(quote: &Quote) -> Result<(), SourceError> {
        Ok(quote.check()?)
    }
}

impl Wanted for (Currency, Currency) {
    type Answer = ExchangeRate;

    fn key(&self, feed: &dyn QuoteFeed) -> String {
        feed.rate_key(self.0, self.1)
    }

    fn read(&self, feed: &dyn QuoteFeed, row: &Row) -> Result<ExchangeRate, SourceError> {
        feed.rate(self.0, self.1, row).ok_or(SourceError::Format)
    }

    /// None of these currencies moves by half in a day, or is worth a hundred of another, so such a
    /// rate was read from the wrong place.
    fn check(rate: &ExchangeRate) -> Result<(), SourceError> {
        let jumped = |before: Decimal| (rate.rate - before).abs() > before / Decimal::TWO;
        let credible = (Decimal::new(1, 2)..Decimal::ONE_HUNDRED).contains(&rate.rate);
        (credible && !rate.prev_close.is_some_and(jumped)).then_some(()).ok_or(SourceError::Format)
    }
}

/// What the sources have said so far about one wanted thing.
pub(super) struct Progress<'a, W: Wanted> {
    pub wanted: &'a W,
    good: Test<'a, W::Answer>,
    answer: Option<Sourced<W::Answer>>,
    failures: Vec<Failure>,
    denied: bool,
}

impl<'a, W: Wanted> Progress<'a, W> {
    fn new(wanted: &'a W, good: Test<'a, W::Answer>) -> Self {
        Self { wanted, good, answer: None, failures: Vec::new(), denied: false }
    }

    pub(super) fn is_open(&self) -> bool {
        !self.answer.as_ref().is_some_and(|answer| (self.good)(&answer.value))
    }

    /// Whether a failure may be why there is no good answer.
    pub(super) fn is_let_down(&self) -> bool {
        self.is_open() && !self.failures.is_empty()
    }

    /// `Ok(None)` is the source's word that it knows no such thing.
    pub(super) fn note(&mut self, source: Source, answer: Result<Option<W::Answer>, SourceError>) {
        match answer.and_then(|it| it.as_ref().map_or(Ok(()), W::check).map(|()| it)) {
            Ok(Some(value)) if self.answer.is_none() || (self.good)(&value) => {
                self.answer = Some(Sourced { source, value });
            }
            Ok(Some(_)) => {}
            Ok(None) => self.denied = true,
            Err(error) => self.failures.push(Failure { source, error }),
        }
    }

    pub(super) fn finish(self) -> Result<Sourced<W::Answer>, MarketError> {
        self.answer.ok_or(if self.denied {
            MarketError::NotFound { unanswered: self.failures }
        } else {
            MarketError::Unavailable(self.failures)
        })
    }
}
