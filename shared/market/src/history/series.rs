//! From all that a source gave to the bars that were asked for.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use xclaw_finance::{Adjust, Bar, BarFault, Nonsense, Period, Symbol};

use super::order::Order;
use super::{BarsRequest, History};
use crate::{Failure, MarketData, MarketError, Source, SourceError};

/// Block trades can pull the average outside the range. A wrong unit is out tenfold or more.
const SLACK: f64 = 3.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Series {
    /// Oldest first.
    pub bars: Vec<Bar>,
    pub raw_closes: Option<Vec<f64>>,
    pub adjust: Adjust,
    pub proportional: bool,
    pub fetched_at: Timestamp,
}

impl Series {
    /// `bars` as a source gave them.
    pub(super) fn published(bars: Vec<Bar>, order: &Order, fetched_at: Timestamp) -> Self {
        let raw = order.adjust == Adjust::None;
        Self {
            raw_closes: raw.then(|| bars.iter().map(|bar| bar.close).collect()),
            bars,
            adjust: order.adjust,
            proportional: order.symbol.is_index(),
            fetched_at,
        }
    }

    /// Multiplies each of the `raw` bars by its factor.
    pub(super) fn scaled(raw: &[Bar], factors: &[f64], adjust: Adjust, at: Timestamp) -> Self {
        // Six places keep all the sources' precision and none of the float's noise.
        let scale = |(bar, factor): (&Bar, &f64)| {
            let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close]
                .map(|price| (price * factor * 1e6).round() / 1e6);
            Bar { open, high, low, close, ..*bar }
        };
        Self {
            bars: raw.iter().zip(factors).map(scale).collect(),
            raw_closes: Some(raw.iter().map(|bar| bar.close).collect()),
            adjust,
            proportional: true,
            fetched_at: at,
        }
    }

    fn check(&self, at: usize, symbol: &Symbol) -> Result<(), SourceError> {
        let bar = &self.bars[at];
        bar.check().map_err(|fault| SourceError::BadBar(bar.date, fault))?;
        let newest = self.adjust == Adjust::Forward && at + 1 == self.bars.len();
        let raw_close = (self.raw_closes.as_ref()).map(|closes| closes[at]);
        // A negative factor would hide it in the adjusted bar.
        if raw_close.is_some_and(|close| close <= 0.0) {
            return Err(SourceError::BadBar(bar.date, BarFault::Price));
        }
        // An index's level has nothing to do with the prices of the shares that were traded.
        if let Some(raw) = raw_close.or(newest.then_some(bar.close)).filter(|_| !symbol.is_index())
            && let (Some(amount), Some(shares @ 1..)) = (bar.amount, bar.volume)
            && !(bar.low / SLACK..=bar.high * SLACK)
                .contains(&(amount / shares as f64 * bar.close / raw))
        {
            return Err(Nonsense::AverageOutsideRange.into());
        }
        Ok(())
    }
}

/// The first day of the day, week or month that `date` is in.
pub(super) fn start_of(period: Period, date: Date) -> Date {
    match period {
        Period::Daily => date,
        Period::Weekly => date.saturating_sub(date.weekday().to_monday_zero_offset().days()),
        Period::Monthly => date.first_of_month(),
    }
}

/// Oldest first, keeping the last word on each date.
pub(super) fn ordered<T>(mut rows: Vec<T>, date: impl Fn(&T) -> Date) -> Vec<T> {
    rows.reverse();
    rows.sort_by_key(&date);
    rows.dedup_by_key(|row| date(row));
    rows
}

fn merge(earlier: Bar, later: Bar) -> Bar {
    Bar {
        open: earlier.open,
        high: earlier.high.max(later.high),
        low: earlier.low.min(later.low),
        volume: earlier.volume.zip(later.volume).and_then(|(a, b)| a.checked_add(b)),
        amount: earlier.amount.zip(later.amount).map(|(a, b)| a + b),
        ..later
    }
}

impl MarketData {
    /// Checks only the bars that are used, so that a flaw in 1998 does not cost this year's.
    pub(super) fn cut(
        &self,
        symbol: &Symbol,
        source: Source,
        series: &Series,
        request: BarsRequest,
    ) -> Result<History, MarketError> {
        let (Some(first), Some(last)) = (series.bars.first(), series.bars.last()) else {
            return Err(MarketError::NotFound { unanswered: Vec::new() });
        };
        let (period, end) = (request.period, request.end.unwrap_or(Date::MAX));
        let days = &series.bars[..series.bars.partition_point(|bar| bar.date <= end)];
        let groups: Vec<_> =
            days.chunk_by(|a, b| start_of(period, a.date) == start_of(period, b.date)).collect();
        let early = |group: &&[Bar]| {
            request.start.is_none_or(|start| group.iter().all(|bar| bar.date < start))
        };
        let before = groups.partition_point(early);
        let groups = &groups[before.saturating_sub(request.warm_up)..];
        let bars: Vec<_> =
            groups.iter().filter_map(|it| it.iter().copied().reduce(merge)).collect();
        let Some(newest) = bars.last().map(|bar| bar.date) else {
            return Err(MarketError::NoBars { first: first.date, last: last.date });
        };
        // A file's rows were checked as they were read, and its units are the user's affair.
        if source != Source::File {
            let used: usize = groups.iter().map(|group| group.len()).sum();
            (days.len() - used..days.len())
                .try_for_each(|at| series.check(at, symbol))
                .map_err(|error| MarketError::Unavailable(vec![Failure { source, error }]))?;
        }
        let raw_closes = series.raw_closes.as_ref().map(|closes| {
            bars.iter().map(|bar| closes[days.partition_point(|day| day.date < bar.date)]).collect()
        });
        let (market, fetched_at) = (symbol.market(), series.fetched_at);
        let today = self.calendar.session(market, newest);
        // Sessions of the last bar's week or month that it cannot hold yet, or that `end` cut off.
        let more_to_come = (self.calendar.sessions_after(market, newest))
            .take_while(|next| start_of(period, next.date) == start_of(period, newest))
            .any(|next| next.date > end || next.settled > fetched_at);
        Ok(History {
            symbol: symbol.clone(),
            warm_up: if request.start.is_some() { before.min(request.warm_up) } else { 0 },
            bars,
            raw_closes,
            source,
            period,
            adjust: series.adjust,
            proportional: series.proportional,
            currency: symbol.currency(),
            fetched_at,
            unfinished: more_to_come
                || today.is_some_and(|it| (it.open..it.settled).contains(&fetched_at)),
            stale: self.calendar.is_behind(market, newest, end, self.now()),
            name: None,
            notes: Vec::new(),
        })
    }
}
