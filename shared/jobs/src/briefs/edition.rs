//! Which briefs there are, and when each is due.

use jiff::Timestamp;
use jiff::civil::{Date, Time, time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xclaw_core::ports::{Function, Schedule, SchedulerError};
use xclaw_finance::{Calendar, Market, Session};

use crate::exchange::{MARKETS, code, timing};

pub(super) const SCHEDULES: &str = "brief-";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Open,
    Close,
}

/// What can be subscribed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Edition {
    pub market: Market,
    pub kind: Kind,
}

impl Edition {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let both = |market| [Kind::Open, Kind::Close].map(|kind| Self { market, kind });
        MARKETS.into_iter().flat_map(both)
    }

    /// Names its schedule and its records.
    pub(super) fn name(self) -> String {
        let market = code(self.market);
        format!("{SCHEDULES}{market}-{}", if self.kind == Kind::Open { "open" } else { "close" })
    }

    /// At the exchange. The mainland's and Hong Kong's quotes are reset for the day at 09:00.
    fn time(self, half_day: bool) -> Time {
        match (self.kind, self.market) {
            (Kind::Open, Market::Cn | Market::Hk) => time(8, 45, 0, 0),
            (Kind::Open, Market::Us) => time(9, 0, 0, 0),
            (Kind::Close, Market::Cn) => time(15, 35, 0, 0),
            (Kind::Close, Market::Hk) => time(if half_day { 12 } else { 16 }, 20, 0, 0),
            (Kind::Close, Market::Us) => time(if half_day { 13 } else { 16 }, 10, 0, 0),
        }
    }

    /// It fires on every weekday, at a half day's time too.
    pub(super) fn schedule(self) -> Result<Schedule, SchedulerError> {
        let (early, usual) = (self.time(true), self.time(false));
        let mut hours = vec![early.hour().to_string(), usual.hour().to_string()];
        hours.dedup();
        let cron = format!("{} {} * * 1-5", usual.minute(), hours.join(","));
        let (timing, function) = (timing(self.market, &cron)?, Function::MarketPush);
        Ok(Schedule { name: self.name(), timing, function, subject: self.name() })
    }

    fn issue(self, session: Session) -> Option<Issue> {
        let at = |date: Date, time| self.market.time_zone().to_timestamp(date.to_datetime(time));
        let useless = match self.kind {
            Kind::Open => session.open,
            Kind::Close => at(session.date.tomorrow().ok()?, Time::midnight()).ok()?,
        };
        let due = at(session.date, self.time(session.half_day)).ok()?;
        Some(Issue { edition: self, date: session.date, due, useless })
    }

    /// The issue of `time`'s day, if it was due by then.
    pub(super) fn due_by(self, calendar: &Calendar, time: Timestamp) -> Option<Issue> {
        let session = calendar.session(self.market, self.market.date_at(time))?;
        self.issue(session).filter(|issue| issue.due <= time)
    }

    pub(super) fn next(self, calendar: &Calendar, now: Timestamp) -> Option<Timestamp> {
        let sessions =
            calendar.sessions_after(self.market, self.market.date_at(now).yesterday().ok()?);
        sessions.filter_map(|session| Some(self.issue(session)?.due)).find(|due| *due > now)
    }
}

/// An edition on one trading day.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Issue {
    pub edition: Edition,
    pub date: Date,
    pub due: Timestamp,
    /// From then on it is skipped.
    pub useless: Timestamp,
}

impl Issue {
    pub(super) fn name(&self) -> String {
        format!("{}#{}", self.edition.name(), self.date)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use xclaw_core::ports::Timing;

    use super::*;

    #[test]
    fn every_issue_of_two_years_is_due_at_a_firing_and_outside_its_session() {
        let calendar = Calendar::default();
        for edition in Edition::all() {
            let Timing::Cron(cron, zone) = edition.schedule().unwrap().timing else { panic!() };
            assert!(zone.iana_name().is_some());
            let sessions = calendar.sessions_after(edition.market, jiff::civil::date(2025, 1, 1));
            for session in sessions.take(500) {
                let due = edition.issue(session).unwrap().due;
                let before = due - SignedDuration::from_mins(1);
                assert_eq!(cron.after(before, &zone).next(), Some(due));
                assert_eq!(edition.next(&calendar, before), Some(due));
                assert!(edition.due_by(&calendar, before).is_none());
                let gap = match edition.kind {
                    Kind::Open => session.open.duration_since(due),
                    Kind::Close => due.duration_since(session.settled),
                };
                assert!((5..=45).contains(&gap.as_mins()), "{edition:?} on {}", session.date);
            }
        }
    }
}
