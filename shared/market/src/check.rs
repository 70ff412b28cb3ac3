//! Trying each source from this network, for `xclaw doctor`.

use std::sync::Arc;

use futures::future::join_all;
use xclaw_core::Clock;
use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::{Age, Quote, Symbol};

use crate::fetch::Fetcher;
use crate::sources::{QuoteFeed, Sina, Tencent};
use crate::{Source, SourceError};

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
    let check = async |source| {
        let index = if source == Source::Yahoo { "SPX.US" } else { "000001.SH" };
        let index = index.parse::<Symbol>().map_err(|error| error.to_string())?;
        let quote = quote(&fetcher, source, &index).await.map_err(|error| error.to_string())?;
        let quote = quote.ok_or_else(|| format!("has no quote for {index}"))?;
        quote.check().map_err(|error| SourceError::from(error).to_string())?;
        match quote.age_by_gap(clock.now()) {
            Age::Stale => Err(format!("its quote for {index} is stale, dated {}", quote.as_of)),
            Age::Today | Age::Earlier => Ok(()),
        }
    };
    join_all(quote_sources(settings).map(async |source| (source, check(source).await))).await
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
