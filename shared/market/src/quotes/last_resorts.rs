//! Yahoo and Eastmoney, which ban readily, and so are asked only after Tencent or Sina has failed.

use xclaw_finance::{Quote, Symbol};

use super::BATCH;
use super::gather::Progress;
use crate::fetch::Fetcher;
use crate::sources::{eastmoney_quotes, yahoo};
use crate::{MarketData, Source, SourceError};

/// Yahoo takes a request for each symbol.
const MOST_FROM_YAHOO: usize = 10;

impl MarketData {
    pub(super) async fn ask_last_resorts(&self, progress: &mut [Progress<'_, Symbol>]) {
        if self.fetcher.is_resting(yahoo::HOST) {
            self.ask_eastmoney(progress).await;
            self.ask_yahoo(progress).await;
        } else {
            self.ask_yahoo(progress).await;
            self.ask_eastmoney(progress).await;
        }
    }

    async fn ask_yahoo(&self, progress: &mut [Progress<'_, Symbol>]) {
        let mut open: Vec<_> = (progress.iter_mut())
            .filter(|item| item.is_let_down() && yahoo::key(item.wanted).is_some())
            .take(MOST_FROM_YAHOO)
            .collect();
        let mut down = None;
        for item in &mut open {
            let quote = match down.take() {
                Some(error) => Err(error),
                None => self.fetcher.yahoo_quote(item.wanted).await,
            };
            down = quote.as_ref().err().cloned();
            item.note(Source::Yahoo, quote);
        }
    }

    async fn ask_eastmoney(&self, progress: &mut [Progress<'_, Symbol>]) {
        let mut open: Vec<_> = (progress.iter_mut())
            .filter(|item| item.is_let_down() && !eastmoney_quotes::ids(item.wanted).is_empty())
            .collect();
        let mut down = None;
        for batch in open.chunks_mut(BATCH) {
            let symbols: Vec<_> = batch.iter().map(|item| item.wanted.clone()).collect();
            let quotes = match down.take() {
                Some(error) => Err(error),
                None => self.fetcher.eastmoney_quotes(&symbols).await,
            };
            for item in batch {
                let own =
                    |all: &Vec<Quote>| all.iter().find(|it| it.symbol == *item.wanted).cloned();
                let quote = quotes.as_ref().map(own).map_err(Clone::clone);
                item.note(Source::Eastmoney, quote);
            }
            down = quotes.err();
        }
    }
}

impl Fetcher {
    /// `None` when Yahoo does not know `key`.
    pub(crate) async fn yahoo_chart(
        &self,
        key: &str,
        span: &str,
    ) -> Result<Option<yahoo::Chart>, SourceError> {
        let target = yahoo::Chart::target(key, span);
        self.get_with(yahoo::HOST, &target, &[], |reply| yahoo::Chart::read(key, reply)).await
    }

    pub(crate) async fn yahoo_quote(&self, symbol: &Symbol) -> Result<Option<Quote>, SourceError> {
        let Some(key) = yahoo::key(symbol) else { return Ok(None) };
        let chart = self.yahoo_chart(&key, yahoo::LAST_DAYS).await?;
        chart.map(|chart| chart.quote(symbol).ok_or(SourceError::Format)).transpose()
    }

    /// The quotes of those that it knows.
    pub(crate) async fn eastmoney_quotes(
        &self,
        symbols: &[Symbol],
    ) -> Result<Vec<Quote>, SourceError> {
        let read = |reply: &str| eastmoney_quotes::read(symbols, reply).ok_or(SourceError::Format);
        self.get(eastmoney_quotes::HOST, &eastmoney_quotes::target(symbols), read).await
    }
}
