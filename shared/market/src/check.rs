//! Trying each source from this network, for `xclaw doctor`.

use std::sync::{Arc, Mutex, PoisonError};

use futures::future::join_all;
use xclaw_core::Clock;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::{Age, Market, Quote, Symbol};

use crate::fetch::Fetcher;
use crate::sources::{QuoteFeed, Sina, Tencent};
use crate::{Listing, MarketData, Source, SourceError};

/// The sources of quotes, in the order that they are asked.
pub fn quote_sources(settings: &MarketSettings) -> [Source; 4] {
    match settings.first_source {
        QuoteSource::Tencent => [Source::Tencent, Source::Sina, Source::Yahoo, Source::Eastmoney],
        QuoteSource::Sina => [Source::Sina, Source::Tencent, Source::Yahoo, Source::Eastmoney],
    }
}

/// Asks each source once for an index's quote, past the cache.
pub async fn check_sources(
    http: Http,
    settings: &MarketSettings,
    clock: Arc<dyn Clock>,
) -> Vec<(Source, Result<(), String>)> {
    let fetcher = Fetcher::new(http, settings.relay_url.clone(), Arc::clone(&clock));
    let sources = quote_sources(settings);
    let outcomes = join_all(sources.map(|source| check(&fetcher, source, &*clock))).await;
    sources.into_iter().zip(outcomes).collect()
}

async fn check(fetcher: &Fetcher, source: Source, clock: &dyn Clock) -> Result<(), String> {
    let index = if source == Source::Yahoo { "SPX.US" } else { "000001.SH" };
    let index = index.parse::<Symbol>().map_err(|error| error.to_string())?;
    let quote = quote(fetcher, source, &index).await.map_err(|error| error.to_string())?;
    let quote = quote.ok_or_else(|| format!("has no quote for {index}"))?;
    quote.check().map_err(|error| SourceError::from(error).to_string())?;
    match quote.age_by_gap(clock.now()) {
        Age::Stale => Err(format!("its quote for {index} is stale, dated {}", quote.as_of)),
        Age::Today | Age::Earlier => Ok(()),
    }
}

async fn quote(
    fetcher: &Fetcher,
    source: Source,
    symbol: &Symbol,
) -> Result<Option<Quote>, SourceError> {
    let feed: &dyn QuoteFeed = match source {
        Source::Tencent => &Tencent,
        Source::Sina => &Sina,
        Source::Yahoo => return fetcher.yahoo_quote(symbol).await,
        Source::Eastmoney => {
            return Ok(fetcher.eastmoney_quotes(std::slice::from_ref(symbol)).await?.pop());
        }
        _ => return Ok(None),
    };
    let key = feed.quote_key(symbol);
    let rows = fetcher.get(feed.host(), &feed.target(&key), |reply| feed.rows(reply)).await?;
    rows.get(&key).map(|row| feed.quote(symbol, &row).ok_or(SourceError::Format)).transpose()
}

/// Asks the hosts of bars, names and research data with the product's own requests and readers.
pub struct Probe(MarketData);

impl Probe {
    pub fn new(http: Http, settings: &MarketSettings, db: Db) -> Self {
        let mut data = MarketData::new(http, settings, db);
        data.fetcher.outcomes = Some(Mutex::default());
        Self(data)
    }

    /// It may be dropped half way, and [`Self::outcomes`] then has what there is.
    pub async fn run(&self) {
        let data = &self.0;
        // A Shenzhen company has the most sources of the mainland's.
        let (Ok(symbol), Ok(overseas)) =
            ("000001.SZ".parse::<Symbol>(), "AAPL.US".parse::<Symbol>())
        else {
            return;
        };
        let listing = Listing { symbol: symbol.clone(), name: "平安银行".into() };
        let today = data.today(Market::Cn);
        let session = data.calendar.sessions_before(Market::Cn, today).next();
        let _ = tokio::join!(
            data.probe_bars(&symbol),
            data.probe_directories(&listing.name),
            data.fundamentals(&symbol),
            data.fundamentals(&overseas),
            data.news(&listing, 1),
            data.flashes(1),
            data.analyst_reports(&symbol, 90),
            data.overview(Some(Market::Cn), true),
            data.limit_up_pool(session.map_or(today, |session| session.date)),
        );
    }

    /// Each host that was asked, with its first failure if it had one.
    pub fn outcomes(&self) -> Vec<(&'static str, Result<(), SourceError>)> {
        let kept = self.0.fetcher.outcomes.iter();
        kept.flat_map(|it| it.lock().unwrap_or_else(PoisonError::into_inner).clone()).collect()
    }
}
