//! From what someone typed to the quote of the security they meant.

mod known;
mod listing;
mod matching;
mod search;

use xclaw_finance::{Age, Market, Quote, Spelling, Status, Symbol, half_width};

use crate::sources::Hit;
use crate::{MarketData, MarketError, Sourced};
pub use listing::{Listing, Meaning};
use matching::{Query, ambiguous};

const LONGEST_NAME: usize = 80;

/// What the caller knows beside the text. The text's own form outranks it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    pub market: Option<Market>,
    /// Reads a bare `000905` as the Shanghai index, not the Shenzhen stock.
    pub index: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub quote: Sourced<Quote>,
    pub age: Age,
    /// What else the text could mean, such as the company's listing in another market.
    pub others: Vec<Listing>,
    /// A source that might have known another meaning could not be asked.
    pub unchecked: bool,
}

impl MarketData {
    /// The quote for a code, a name or pinyin initials.
    pub async fn look_up(&self, text: &str, hint: Hint) -> Result<Found, MarketError> {
        let text = &half_width(text);
        if text.is_empty() {
            return Err(MarketError::Empty);
        }
        if text.chars().count() > LONGEST_NAME {
            return Err(MarketError::TooLong);
        }
        let market = hint.market.unwrap_or(self.default_market);
        match (Spelling::read(text, market), known::named(text)) {
            (Ok(Spelling::Exact(symbol)), _) => self.quote_of(&symbol, Vec::new()).await,
            (_, Some(listings)) => self.quote_of_company(listings, market).await,
            (Ok(Spelling::Shared { index, .. }), _) if hint.index => {
                self.quote_of(&index, Vec::new()).await
            }
            (Ok(Spelling::Shared { stock, index }), _) => {
                self.quote_of(&stock, known::listing(&index).into_iter().collect()).await
            }
            (Ok(Spelling::Short { hong_kong, shenzhen }), _) => {
                self.whichever_trades([hong_kong, shenzhen]).await
            }
            (Ok(Spelling::Letters(ticker)), _) => self.by_letters(text, &ticker, hint.market).await,
            (Ok(Spelling::Name), _) => self.by_name(text, hint.market).await,
            (Err(error), None) => Err(error.into()),
        }
    }

    async fn by_name(&self, text: &str, hint: Option<Market>) -> Result<Found, MarketError> {
        let query = Query::new(text, hint);
        // Tencent does not know Beijing, so anything short of the exact name asks further.
        let exact = |hits: &[Hit]| hits.iter().any(|hit| query.is_name_of(hit));
        let mut search = self.search(text, exact).await;
        if search.hits.is_empty() && !search.failures.is_empty() && text.is_ascii() {
            search.hits = self.search_in_english(text).await;
        }
        if search.hits.is_empty() {
            return Err(match search.answered() {
                true => MarketError::NotFound { unanswered: search.failures },
                false => MarketError::Unavailable(search.failures),
            });
        }
        let company = query.company(&search.hits)?;
        let found = self.quote_of_company(company, hint.unwrap_or(self.default_market)).await?;
        Ok(Found { unchecked: !search.complete() && !exact(&search.hits), ..found })
    }

    /// Letters are a US ticker where there is one, but `BYD` and `tx` are also pinyin.
    async fn by_letters(
        &self,
        text: &str,
        ticker: &Symbol,
        hint: Option<Market>,
    ) -> Result<Found, MarketError> {
        let found = match self.quote_of(ticker, Vec::new()).await {
            Ok(found) if self.is_live(&found) => found,
            Err(error @ MarketError::Unavailable(_)) => return Err(error),
            as_ticker => return likelier(ticker, as_ticker, self.by_name(text, hint).await),
        };
        if hint == Some(Market::Us) || known::listing(ticker).is_some() {
            return Ok(found);
        }
        let search = self.search(text, |_| true).await;
        let rivals = Query::new(text, hint).rivals(ticker, &search.hits);
        let capitals = !text.contains(char::is_lowercase);
        if rivals.is_empty() || (capitals && hint.is_none()) {
            return Ok(Found { others: rivals, unchecked: !search.answered(), ..found });
        }
        Err(ambiguous(rivals.into_iter().chain([listing(&found)]).collect()))
    }

    async fn whichever_trades(&self, symbols: [Symbol; 2]) -> Result<Found, MarketError> {
        let results = self.quotes(&symbols).await.into_iter();
        let (mut live, mut rest): (Vec<_>, Vec<_>) = results
            .map(|result| result.map(|quote| self.found(quote, Vec::new())))
            .partition(|result| result.as_ref().is_ok_and(|found| self.is_live(found)));
        if live.len() > 1 {
            return Err(ambiguous(live.iter().flatten().map(listing).collect()));
        }
        let unchecked = rest.iter().any(is_unsettled);
        rest.sort_by_key(Result::is_ok);
        let best = live.pop().or(rest.pop()).unwrap_or(Err(MarketError::Empty));
        best.map(|found| Found { unchecked, ..found })
    }

    /// Quotes the listing in `market`, or else the one nearest home.
    async fn quote_of_company(
        &self,
        mut listings: Vec<Listing>,
        market: Market,
    ) -> Result<Found, MarketError> {
        listings.sort_by_key(|it| it.distance(market));
        let (first, others) = listings.split_first().ok_or(MarketError::Empty)?;
        self.quote_of(&first.symbol, others.into()).await
    }

    async fn quote_of(&self, symbol: &Symbol, others: Vec<Listing>) -> Result<Found, MarketError> {
        Ok(self.found(self.quote(symbol).await?, others))
    }

    /// A thinly traded stock can miss a session and still be the one that was meant.
    fn is_live(&self, found: &Found) -> bool {
        let quote = &found.quote.value;
        quote.status != Status::Delisted && quote.age_by_gap(self.now()) != Age::Stale
    }

    fn found(&self, quote: Sourced<Quote>, others: Vec<Listing>) -> Found {
        Found { age: self.calendar.age(&quote.value, self.now()), quote, others, unchecked: false }
    }
}

pub(crate) fn is_well_known(symbol: &Symbol) -> bool {
    known::listing(symbol).is_some()
}

/// Decides between two readings of letters that are not a live ticker.
fn likelier(
    ticker: &Symbol,
    as_ticker: Result<Found, MarketError>,
    as_name: Result<Found, MarketError>,
) -> Result<Found, MarketError> {
    match as_name {
        // The ticker may be live at the source that failed.
        Ok(found) => Ok(Found { unchecked: found.unchecked || is_unsettled(&as_ticker), ..found }),
        Err(MarketError::Ambiguous(close)) if close.iter().all(|it| it.symbol == *ticker) => {
            as_ticker
        }
        Err(MarketError::NotFound { unanswered }) if unanswered.is_empty() => as_ticker,
        Err(error @ MarketError::Ambiguous(_)) => Err(error),
        Err(error) => as_ticker.map(|dead| Found { unchecked: true, ..dead }).map_err(|_| error),
    }
}

/// Whether the security may exist although no quote came.
fn is_unsettled(result: &Result<Found, MarketError>) -> bool {
    match result {
        Err(MarketError::NotFound { unanswered }) => !unanswered.is_empty(),
        other => other.is_err(),
    }
}

fn listing(found: &Found) -> Listing {
    Listing { symbol: found.quote.value.symbol.clone(), name: found.quote.value.name.clone() }
}
