//! Price history: from the user's file, or from one source after another.

mod download;
mod file_identity;
mod files;
mod order;
mod paging;
mod proportional;
mod series;

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use xclaw_finance::{Adjust, Bar, Currency, Period, Symbol};

use crate::cache::Lifetime;
use crate::{Failure, MarketData, MarketError, Source, SourceError};
pub use file_identity::{symbol_of_code, symbol_of_file};
pub use files::unadjusted_note;
use order::Order;
use series::Series;

const IN_SESSION: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default)]
pub struct BarsRequest {
    pub period: Period,
    pub adjust: Adjust,
    /// Without it, the bars are the last `warm_up` up to `end`, however old they are.
    pub start: Option<Date>,
    /// Without it, up to the newest bar.
    pub end: Option<Date>,
    /// How many bars from before `start` to add, as far as there are any.
    pub warm_up: usize,
    /// Adjust by multiplying, so that returns are true, or else fail. With it, `Adjust::None`
    /// means forward.
    pub proportional: bool,
}

/// One source's bars for one security.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub symbol: Symbol,
    /// Oldest first, checked, and never empty. A day of suspension has no bar.
    pub bars: Vec<Bar>,
    /// How many of `bars` lie before `start`. That may be all of them.
    pub warm_up: usize,
    /// Each bar's close as it traded, where the source tells.
    pub raw_closes: Option<Vec<f64>>,
    pub source: Source,
    pub period: Period,
    /// What was really applied: none for an index, and forward for a file.
    pub adjust: Adjust,
    /// Whether the ratio of two prices is a true return.
    pub proportional: bool,
    pub currency: Currency,
    /// For a file, when it was saved.
    pub fetched_at: Timestamp,
    /// The last bar's day, week or month was not over.
    pub unfinished: bool,
    /// The bars stop short of a session that has closed and is no later than `end`.
    pub stale: bool,
    /// The security's name, if its file gives one.
    pub name: Option<String>,
    /// Remarks for the user on how a file was read.
    pub notes: Vec<String>,
}

impl MarketData {
    /// Bars from one source only. A stale series is used when no source has a fresher one.
    pub async fn history(
        &self,
        symbol: &Symbol,
        request: BarsRequest,
    ) -> Result<History, MarketError> {
        if let Some(saved) = self.saved_bars(symbol).await? {
            let history = self.cut(symbol, Source::File, &saved.series, request)?;
            return Ok(saved.annotate(history));
        }
        let order = Order::new(symbol, request, self.today(symbol.market()));
        let (mut best, mut failures, mut absent) = (None::<History>, Vec::new(), None);
        let mut empty = Vec::new();
        let newest = |history: &History| history.bars.last().map(|bar| bar.date);
        for source in self.bar_sources(&order) {
            let series = self.series(source, &order).await;
            match series.and_then(|series| self.cut(symbol, source, &series, request)) {
                Ok(history) if !history.stale => return Ok(history),
                Ok(history) if best.as_ref().and_then(newest) < newest(&history) => {
                    best = Some(history);
                }
                Ok(_) => {}
                Err(MarketError::Unavailable(more)) => failures.extend(more),
                Err(MarketError::NotFound { .. }) => {
                    empty.push(Failure { source, error: SourceError::Empty });
                }
                Err(error) => absent = Some(error),
            }
        }
        if let Some(outcome) = best.map(Ok).or(absent.map(Err)) {
            return outcome;
        }
        // Sources send an empty list when they falter too, so only the quotes can deny a security.
        if !empty.is_empty()
            && matches!(self.quote(symbol).await, Err(MarketError::NotFound { .. }))
        {
            return Err(MarketError::NotFound { unanswered: failures });
        }
        empty.extend(failures);
        Err(MarketError::Unavailable(empty))
    }

    /// Always a whole series up to the present. None is ever extended, because an ex-date changes
    /// every earlier forward-adjusted price.
    async fn series(&self, source: Source, order: &Order<'_>) -> Result<Series, MarketError> {
        let market = order.symbol.market();
        let lifetime = |series: &Series| {
            let latest = self.calendar.latest_session(market, self.now()).map(|it| it.date);
            if series.bars.last().map(|bar| bar.date) == latest {
                Lifetime::Trading(market, IN_SESSION)
            } else {
                Lifetime::Fixed(IN_SESSION)
            }
        };
        let fetch = async {
            let series = self.download(source, order).await;
            match series {
                // As an error it is not cached.
                Ok(series) if series.bars.is_empty() => {
                    Err(MarketError::NotFound { unanswered: Vec::new() })
                }
                series => series
                    .map_err(|error| MarketError::Unavailable(vec![Failure { source, error }])),
            }
        };
        self.cached_as(&format!("bars/{}/{}", source.id(), order.key()), lifetime, fetch).await
    }
}
