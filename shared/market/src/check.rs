//! Trying each source from this network, for `xclaw doctor`.

use std::sync::Arc;

use futures::future::join_all;
use xclaw_core::Clock;
use xclaw_core::http::Http;
use xclaw_core::settings::MarketSettings;
use xclaw_finance::{Age, Symbol};

use crate::fetch::Fetcher;
use crate::sources::{QuoteFeed, Sina, Tencent};

/// Asks each quote source once for the Shanghai Composite.
pub async fn check_sources(
    http: Http,
    settings: &MarketSettings,
    clock: Arc<dyn Clock>,
) -> Vec<(&'static str, Result<(), String>)> {
    let fetcher = Fetcher::new(http, settings.relay_url.clone(), Arc::clone(&clock));
    let check = async |feed: &dyn QuoteFeed| {
        let index = "000001.SH".parse::<Symbol>().map_err(|error| error.to_string())?;
        let key = feed.quote_key(&index);
        let rows = fetcher.get(feed.host(), &feed.target(&key), |reply| feed.rows(reply)).await;
        let rows = rows.map_err(|error| error.to_string())?;
        let quote = rows.get(&key).and_then(|row| feed.quote(&index, &row));
        let quote = quote.ok_or_else(|| format!("has no quote for {index}"))?;
        match quote.age(clock.now()) {
            Age::Stale => Err(format!("its quote for {index} is stale, dated {}", quote.as_of)),
            Age::Today | Age::Earlier => Ok(()),
        }
    };
    let feeds: [&dyn QuoteFeed; 2] = [&Tencent, &Sina];
    join_all(feeds.map(async |feed| (feed.source().id(), check(feed).await))).await
}
