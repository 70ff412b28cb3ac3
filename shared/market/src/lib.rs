//! Market data: its sources, the failover between them, and the cache.

mod cache;
mod check;
mod error;
mod fetch;
mod history;
mod pace;
mod quotes;
pub mod research;
mod resolve;
mod sources;
mod trading_day;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use xclaw_core::Clock;
use xclaw_core::db::Db;
use xclaw_core::http::Http;
use xclaw_core::settings::{MarketSettings, QuoteSource};
use xclaw_finance::{Calendar, Market};

pub use check::{Probe, check_sources, quote_sources};
pub use error::{Failure, MarketError, SourceError};
pub use history::{BarsRequest, History, symbol_of_code, symbol_of_file, unadjusted_note};
pub use resolve::{Found, Hint, Listing, Meaning};
pub use sources::{Source, Sourced};
pub use trading_day::{Basis, TradingDay};

use cache::Cache;
use fetch::Fetcher;
use sources::{QuoteFeed, Sina, Tencent};

/// The one way to market data. Share it: it remembers which sources are failing.
pub struct MarketData {
    fetcher: Fetcher,
    cache: Cache,
    boarding: quotes::Boarding,
    calendar: Calendar,
    yahoo: research::YahooSession,
    feeds: [&'static dyn QuoteFeed; 2],
    default_market: Market,
    data_dir: Option<PathBuf>,
    clock: Arc<dyn Clock>,
}

impl MarketData {
    /// `db` holds the cache and gives the time.
    pub fn new(http: Http, settings: &MarketSettings, db: Db) -> Self {
        Self {
            fetcher: Fetcher::new(http, settings.relay_url.clone(), db.shared_clock()),
            calendar: Calendar::new(settings.closures.clone()),
            yahoo: research::YahooSession::default(),
            feeds: match settings.first_source {
                QuoteSource::Tencent => [&Tencent, &Sina],
                QuoteSource::Sina => [&Sina, &Tencent],
            },
            default_market: settings.default_market,
            data_dir: settings.data_dir.clone(),
            clock: db.shared_clock(),
            cache: Cache::new(db),
            boarding: quotes::Boarding::default(),
        }
    }

    /// With the closures that the settings add.
    pub fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    pub fn default_market(&self) -> Market {
        self.default_market
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// The date at `market`'s exchanges.
    pub fn today(&self, market: Market) -> Date {
        market.date_at(self.now())
    }
}
