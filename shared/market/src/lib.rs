//! Market data sources and failover.

mod error;
mod fetch;
mod quotes;
mod resolve;
mod sources;

use std::sync::Arc;

use xclaw_core::Clock;
use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::Market;

pub use error::{Failure, MarketError, SourceError};
pub use resolve::{Found, Hint, Listing};
pub use sources::{Source, Sourced};

use fetch::Fetcher;
use sources::{QuoteFeed, Sina, Tencent};

/// The one way to market data. Share it: it remembers which sources are failing.
pub struct MarketData {
    fetcher: Fetcher,
    feeds: [&'static dyn QuoteFeed; 2],
    default_market: Market,
    clock: Arc<dyn Clock>,
}

impl MarketData {
    pub fn new(http: Http, settings: &MarketSettings, clock: Arc<dyn Clock>) -> Self {
        Self {
            fetcher: Fetcher::new(http, settings.relay_url.clone(), Arc::clone(&clock)),
            feeds: match settings.first_source {
                QuoteSource::Tencent => [&Tencent, &Sina],
                QuoteSource::Sina => [&Sina, &Tencent],
            },
            default_market: settings.default_market,
            clock,
        }
    }
}
