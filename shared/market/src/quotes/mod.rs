//! Quotes and exchange rates: from the cache, or in batches from one source after another.

mod gather;
mod last_resorts;
mod rates;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::join_all;
use tokio::sync::OnceCell;
use xclaw_finance::{Age, Quote, Symbol};

use crate::cache::{Entry, Lifetime, lock};
use crate::{MarketData, MarketError, Sourced};

/// Longer lists have been seen to fail.
const BATCH: usize = 60;
const IN_SESSION: Duration = Duration::from_secs(5);
/// How long a request waits for others that could share it.
const BOARDING: Duration = Duration::from_millis(2);

type Quoted = Result<Sourced<Quote>, MarketError>;

/// The symbols that callers want at about the same moment.
#[derive(Default)]
pub(crate) struct Boarding(Mutex<Weak<Party>>);

#[derive(Default)]
struct Party {
    symbols: Mutex<BTreeSet<Symbol>>,
    quotes: OnceCell<HashMap<Symbol, Quoted>>,
}

impl MarketData {
    /// One result for each symbol, in the order given. Calls at the same moment share requests.
    pub async fn quotes(&self, symbols: &[Symbol]) -> Vec<Result<Sourced<Quote>, MarketError>> {
        let kept: Vec<Option<Sourced<Quote>>> =
            symbols.iter().map(|symbol| self.cache.at_hand(&key(symbol))?.read()).collect();
        if kept.iter().all(Option::is_some) {
            return kept.into_iter().flatten().map(Ok).collect();
        }
        let missing = symbols.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
        let party = self.board(missing.map(|(symbol, _)| symbol.clone()).collect());
        let fetched = party.quotes.get_or_init(|| self.depart(&party)).await;
        let result = |(symbol, kept): (&Symbol, Option<_>)| {
            kept.map(Ok).or_else(|| fetched.get(symbol).cloned()).unwrap_or(Err(MarketError::Empty))
        };
        symbols.iter().zip(kept).map(result).collect()
    }

    pub async fn quote(&self, symbol: &Symbol) -> Result<Sourced<Quote>, MarketError> {
        only(self.quotes(std::slice::from_ref(symbol)).await)
    }

    fn board(&self, symbols: Vec<Symbol>) -> Arc<Party> {
        let mut open = lock(&self.boarding.0);
        let party = open.upgrade().unwrap_or_default();
        *open = Arc::downgrade(&party);
        lock(&party.symbols).extend(symbols);
        party
    }

    /// Any member of the party may run this, and another takes over if that one is cancelled.
    async fn depart(&self, party: &Arc<Party>) -> HashMap<Symbol, Quoted> {
        tokio::time::sleep(BOARDING).await;
        let symbols = {
            let mut open = lock(&self.boarding.0);
            if open.ptr_eq(&Arc::downgrade(party)) {
                *open = Weak::new();
            }
            lock(&party.symbols).clone()
        };
        let keys: Vec<_> = symbols.iter().map(key).collect();
        let stored = join_all(keys.iter().map(|key| self.cache.get(key))).await;
        let (mut quotes, mut wanted) = (HashMap::new(), Vec::new());
        for (symbol, entry) in symbols.into_iter().zip(stored) {
            match entry.and_then(|entry| entry.read()) {
                Some(quote) => drop(quotes.insert(symbol, Ok(quote))),
                None => wanted.push(symbol),
            }
        }
        let fetched = self.fetch_quotes(&wanted).await;
        let entry = |quote: &Sourced<Quote>| {
            let expires = self.expiry(self.lifetime(&quote.value));
            Some((key(&quote.value.symbol), Entry::new(quote, expires)?))
        };
        self.cache.put(fetched.iter().flatten().filter_map(entry).collect()).await;
        quotes.extend(wanted.into_iter().zip(fetched));
        quotes
    }

    async fn fetch_quotes(&self, symbols: &[Symbol]) -> Vec<Quoted> {
        let now = self.now();
        let good = |quote: &Quote| self.calendar.age(quote, now) != Age::Stale;
        let mut progress = self.gather(symbols, &good).await;
        self.ask_last_resorts(&mut progress).await;
        progress.into_iter().map(gather::Progress::finish).collect()
    }

    /// Only the latest session's closing quote can stand until the next.
    fn lifetime(&self, quote: &Quote) -> Lifetime {
        let market = quote.symbol.market();
        match self.calendar.latest_session(market, self.now()) {
            Some(it) if quote.as_of >= it.close && market.date_at(quote.as_of) == it.date => {
                Lifetime::Trading(market, IN_SESSION)
            }
            _ => Lifetime::Fixed(IN_SESSION),
        }
    }
}

fn key(symbol: &Symbol) -> String {
    format!("quote/{symbol}")
}

fn only<T>(mut results: Vec<Result<T, MarketError>>) -> Result<T, MarketError> {
    results.pop().unwrap_or(Err(MarketError::Empty))
}
