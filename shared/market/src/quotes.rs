//! Quotes and exchange rates: in batches, from one source after another.

use xclaw_finance::{Age, Currency, ExchangeRate, Quote, Symbol};

use crate::sources::{QuoteFeed, Row, Rows};
use crate::{Failure, MarketData, MarketError, SourceError, Sourced};

/// Longer lists have been seen to fail.
const BATCH: usize = 60;

impl MarketData {
    /// One result for each symbol, in the order given.
    pub async fn quotes(&self, symbols: &[Symbol]) -> Vec<Result<Sourced<Quote>, MarketError>> {
        let now = self.clock.now();
        self.gather(symbols, |quote| quote.age(now) != Age::Stale).await
    }

    pub async fn quote(&self, symbol: &Symbol) -> Result<Sourced<Quote>, MarketError> {
        only(self.quotes(std::slice::from_ref(symbol)).await)
    }

    /// The price of one `base` in `quote`, for the pairs that the sources list.
    pub async fn exchange_rate(
        &self,
        base: Currency,
        quote: Currency,
    ) -> Result<Sourced<ExchangeRate>, MarketError> {
        only(self.gather(&[(base, quote)], |_| true).await)
    }

    /// Each source is asked only for what still lacks a `good` answer. An answer that is not good
    /// is kept in case nothing better comes.
    async fn gather<W: Wanted>(
        &self,
        wanted: &[W],
        good: impl Fn(&W::Answer) -> bool,
    ) -> Vec<Result<Sourced<W::Answer>, MarketError>> {
        let mut feeds = self.feeds;
        feeds.sort_by_key(|feed| self.fetcher.is_resting(feed.host()));
        let mut progress: Vec<_> = wanted.iter().map(Progress::new).collect();
        for feed in feeds {
            let mut open: Vec<_> = (progress.iter_mut())
                .filter(|item| !item.answer.as_ref().is_some_and(|answer| good(&answer.value)))
                .collect();
            let mut down = None;
            for batch in open.chunks_mut(BATCH) {
                let keys: Vec<_> = batch.iter().map(|item| item.wanted.key(feed)).collect();
                // One failure speaks for the remaining batches, which would each wait as long.
                let rows = match down.take() {
                    Some(error) => Err(error),
                    None => self.rows(feed, &keys.join(",")).await,
                };
                for (item, key) in batch.iter_mut().zip(&keys) {
                    item.note(feed, rows.as_ref().map(|rows| rows.get(key)), &good);
                }
                down = rows.err();
            }
        }
        progress.into_iter().map(Progress::finish).collect()
    }

    pub(crate) async fn rows(&self, feed: &dyn QuoteFeed, keys: &str) -> Result<Rows, SourceError> {
        self.fetcher.get(feed.host(), &feed.target(keys), |reply| feed.rows(reply)).await
    }
}

fn only<T>(mut results: Vec<Result<T, MarketError>>) -> Result<T, MarketError> {
    results.pop().unwrap_or(Err(MarketError::Empty))
}

/// Something that a quote feed has one row for.
trait Wanted {
    type Answer;

    fn key(&self, feed: &dyn QuoteFeed) -> String;
    fn read(&self, feed: &dyn QuoteFeed, row: &Row) -> Result<Self::Answer, SourceError>;
}

impl Wanted for Symbol {
    type Answer = Quote;

    fn key(&self, feed: &dyn QuoteFeed) -> String {
        feed.quote_key(self)
    }

    fn read(&self, feed: &dyn QuoteFeed, row: &Row) -> Result<Quote, SourceError> {
        let quote = feed.quote(self, row).ok_or(SourceError::Format)?;
        quote.check()?;
        Ok(quote)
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
}

/// What the sources have said so far about one wanted thing.
struct Progress<'a, W: Wanted> {
    wanted: &'a W,
    answer: Option<Sourced<W::Answer>>,
    failures: Vec<Failure>,
    denied: bool,
}

impl<'a, W: Wanted> Progress<'a, W> {
    fn new(wanted: &'a W) -> Self {
        Self { wanted, answer: None, failures: Vec::new(), denied: false }
    }

    fn note(
        &mut self,
        feed: &dyn QuoteFeed,
        row: Result<Option<Row>, &SourceError>,
        good: impl Fn(&W::Answer) -> bool,
    ) {
        let source = feed.source();
        let read = |row: Option<Row>| row.map(|row| self.wanted.read(feed, &row)).transpose();
        match row.map_err(Clone::clone).and_then(read) {
            Ok(Some(value)) if self.answer.is_none() || good(&value) => {
                self.answer = Some(Sourced { source, value });
            }
            Ok(Some(_)) => {}
            Ok(None) => self.denied = true,
            Err(error) => self.failures.push(Failure { source, error }),
        }
    }

    fn finish(self) -> Result<Sourced<W::Answer>, MarketError> {
        self.answer.ok_or(if self.denied {
            MarketError::NotFound { unanswered: self.failures }
        } else {
            MarketError::Unavailable(self.failures)
        })
    }
}
