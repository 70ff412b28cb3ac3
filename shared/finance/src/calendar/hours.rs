//! The hours of a trading day.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::{Calendar, table};
use crate::Market;

/// One trading day's regular hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Session {
    pub date: Date,
    pub open: Timestamp,
    pub lunch: Option<(Timestamp, Timestamp)>,
    pub close: Timestamp,
    pub half_day: bool,
    /// When the day's closing price and volume are final.
    pub settled: Timestamp,
    /// Quotes move from the first of these to the second: auctions and extended hours included.
    active: (Timestamp, Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    BeforeOpen,
    Open,
    Lunch,
    AfterClose,
}

impl Session {
    pub fn phase(&self, now: Timestamp) -> Phase {
        match self.lunch {
            _ if now < self.open => Phase::BeforeOpen,
            _ if now >= self.close => Phase::AfterClose,
            Some((from, to)) if (from..to).contains(&now) => Phase::Lunch,
            _ => Phase::Open,
        }
    }
}

impl Calendar {
    /// `None` on a day without trading.
    pub fn session(&self, market: Market, date: Date) -> Option<Session> {
        if !self.is_trading_day(market, date) {
            return None;
        }
        let half_day = table::year(market, date).is_some_and(|it| it.half_days.contains(&date));
        // As HHMM. The mainland trades at the closing price until 15:30, and Hong Kong's closing
        // auction runs for ten minutes.
        let (wakes, lunch, close, settled, sleeps) = match (market, half_day) {
            (Market::Cn, _) => (900, Some(1130), 1500, 1530, 1535),
            (Market::Hk, false) => (900, Some(1200), 1600, 1610, 1630),
            (Market::Hk, true) => (900, None, 1200, 1210, 1230),
            (Market::Us, false) => (400, None, 1600, 1605, 2005),
            (Market::Us, true) => (400, None, 1300, 1305, 1705),
        };
        let zone = market.time_zone();
        let at = |time: i16| {
            zone.to_timestamp(date.at((time / 100) as i8, (time % 100) as i8, 0, 0)).ok()
        };
        Some(Session {
            date,
            open: at(930)?,
            lunch: lunch.and_then(at).zip(at(1300)),
            close: at(close)?,
            half_day,
            settled: at(settled)?,
            active: (at(wakes)?, at(sleeps)?),
        })
    }

    /// The session under way, or else the last one.
    pub fn latest_session(&self, market: Market, now: Timestamp) -> Option<Session> {
        let today = market.date_at(now);
        let begun = self.session(market, today).filter(|session| session.open <= now);
        begun.or_else(|| self.sessions_before(market, today).next())
    }

    /// When quotes will next move, or `None` if they may be moving now.
    pub fn quiet_until(&self, market: Market, now: Timestamp) -> Option<Timestamp> {
        let today = market.date_at(now);
        let sessions = self.session(market, today).into_iter();
        let next =
            sessions.chain(self.sessions_after(market, today)).find(|it| now < it.active.1)?;
        (now < next.active.0).then_some(next.active.0)
    }
}
