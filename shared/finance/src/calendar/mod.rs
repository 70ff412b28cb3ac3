//! Which days the markets trade on, and at what hours.

mod hours;
mod table;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use jiff::civil::{Date, Weekday};
use serde::Serialize;

pub use hours::{Phase, Session};

use crate::{Age, Market, Quote};

/// The exchanges' holidays from 2020 to 2027. In other years every weekday is presumed to trade:
/// see [`Calendar::certainty`].
#[derive(Clone, Debug, Default)]
pub struct Calendar {
    closures: Vec<(Market, Date)>,
}

/// How far the calendar's word on a day can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Known,
    /// From the public holidays. The exchanges have sometimes closed for a day more.
    Provisional,
    Unknown,
}

impl Calendar {
    /// `closures` are days off beside those in the table.
    pub fn new(closures: Vec<(Market, Date)>) -> Self {
        Self { closures }
    }

    pub fn is_trading_day(&self, market: Market, date: Date) -> bool {
        let mut breaks = table::year(market, date).into_iter().flat_map(|year| &year.breaks);
        !self.is_surely_closed(market, date) && !breaks.any(|days| days.contains(&date))
    }

    pub fn certainty(&self, market: Market, date: Date) -> Certainty {
        match table::year(market, date) {
            _ if self.is_surely_closed(market, date) => Certainty::Known,
            Some(year) if year.provisional => Certainty::Provisional,
            Some(_) => Certainty::Known,
            None => Certainty::Unknown,
        }
    }

    /// The sessions after `date`, nearest first.
    pub fn sessions_after(&self, market: Market, date: Date) -> impl Iterator<Item = Session> {
        std::iter::successors(date.tomorrow().ok(), |day| day.tomorrow().ok())
            .filter_map(move |day| self.session(market, day))
    }

    /// The sessions before `date`, nearest first.
    pub fn sessions_before(&self, market: Market, date: Date) -> impl Iterator<Item = Session> {
        std::iter::successors(date.yesterday().ok(), |day| day.yesterday().ok())
            .filter_map(move |day| self.session(market, day))
    }

    /// Whether figures dated `newest` lack a session that had closed by `now` and is no later
    /// than `until`. Where holidays are unknown, it takes a gap longer than any of them.
    pub fn is_behind(&self, market: Market, newest: Date, until: Date, now: Timestamp) -> bool {
        let gap = until.min(market.date_at(now)).duration_since(newest).as_hours() / 24;
        let mut missed = (self.sessions_after(market, newest))
            .take_while(|session| session.date <= until && session.close <= now);
        missed.any(|session| {
            self.certainty(market, session.date) != Certainty::Unknown
                || gap > market.longest_break()
        })
    }

    /// A quote is stale once a whole session has passed it by.
    pub fn age(&self, quote: &Quote, now: Timestamp) -> Age {
        let market = quote.symbol.market();
        match market.date_at(quote.as_of) {
            date if date >= market.date_at(now) => Age::Today,
            date if self.is_behind(market, date, Date::MAX, now) => Age::Stale,
            _ => Age::Earlier,
        }
    }

    /// The mainland's make-up working weekends are no exception.
    fn is_surely_closed(&self, market: Market, date: Date) -> bool {
        matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
            || self.closures.contains(&(market, date))
    }
}
