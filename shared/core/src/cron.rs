//! Five-field Unix cron, read as EventBridge Scheduler would fire it: a time that daylight saving
//! skips does not fire, and one that it repeats fires once.

use std::fmt;
use std::str::FromStr;

use croner::parser::{CronParser, Seconds, Year};
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};

/// The 29th of February can be eight years away.
const MOST_DAYS_APART: usize = 8 * 366;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadCron {
    #[error("it has {0} fields, and needs five: minute, hour, day, month and weekday")]
    Fields(usize),
    #[error("{0}")]
    Syntax(String),
    #[error("it names no day that exists")]
    Never,
}

/// Each list is sorted and holds every value that its field allows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cron {
    pub minutes: Vec<i8>,
    pub hours: Vec<i8>,
    pub days: Vec<i8>,
    pub months: Vec<i8>,
    /// 0 is Sunday.
    pub weekdays: Vec<i8>,
    /// Both `days` and `weekdays` were given, so a date needs only one of them.
    pub either_day: bool,
    expression: String,
}

impl FromStr for Cron {
    type Err = BadCron;

    fn from_str(text: &str) -> Result<Self, BadCron> {
        let text = xclaw_finance::half_width(text);
        let fields: Vec<_> = text.split_whitespace().collect();
        let [_, _, day, _, weekday] = fields[..] else { return Err(BadCron::Fields(fields.len())) };
        let expression = fields.join(" ");
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let parsed = parser.sloppy_ranges(true).build().parse(&expression);
        let pattern = parsed.map_err(|error| BadCron::Syntax(error.to_string()))?.pattern;
        if pattern.days.has_modifiers()
            || pattern.days_of_week.has_modifiers()
            || text.contains('+')
        {
            return Err(BadCron::Syntax("L, W, # and + are no part of Unix cron".into()));
        }
        let list =
            |values: Vec<u16>| -> Vec<i8> { values.into_iter().flat_map(i8::try_from).collect() };
        let mut weekdays: Vec<_> =
            list(pattern.days_of_week.values()).iter().map(|day| day % 7).collect();
        weekdays.sort_unstable();
        weekdays.dedup();
        let is_open = |field| matches!(field, "*" | "?");
        let cron = Self {
            minutes: list(pattern.minutes.values()),
            hours: list(pattern.hours.values()),
            days: list(pattern.days.values()),
            months: list(pattern.months.values()),
            weekdays,
            either_day: !is_open(day) && !is_open(weekday),
            expression,
        };
        let fires = cron.after(Timestamp::UNIX_EPOCH, &TimeZone::UTC).next().is_some();
        if fires { Ok(cron) } else { Err(BadCron::Never) }
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.expression)
    }
}

impl Cron {
    /// The times that it fires at, from the first that is later than `start`.
    pub fn after<'a>(
        &'a self,
        start: Timestamp,
        zone: &'a TimeZone,
    ) -> impl Iterator<Item = Timestamp> + 'a {
        let first = self.first_day(Some(zone.to_datetime(start).date()));
        std::iter::successors(first, |day| self.first_day(day.tomorrow().ok()))
            .flat_map(|day| self.times().map(move |time| day.to_datetime(time)))
            .map(|time| zone.to_ambiguous_timestamp(time))
            .filter(|time| !matches!(time.offset(), AmbiguousOffset::Gap { .. }))
            .filter_map(|time| time.earlier().ok())
            .filter(move |time| *time > start)
    }

    /// Whether `time` is one of them.
    pub fn fires_at(&self, time: Timestamp, zone: &TimeZone) -> bool {
        let just_before = time.checked_sub(jiff::SignedDuration::from_secs(1));
        just_before.is_ok_and(|start| self.after(start, zone).next() == Some(time))
    }

    fn times(&self) -> impl Iterator<Item = Time> {
        let of_hour =
            |&hour| self.minutes.iter().flat_map(move |&minute| Time::new(hour, minute, 0, 0));
        self.hours.iter().flat_map(of_hour)
    }

    fn first_day(&self, from: Option<Date>) -> Option<Date> {
        let days = std::iter::successors(from, |day| day.tomorrow().ok());
        days.take(MOST_DAYS_APART).find(|date| {
            let day = self.days.contains(&date.day());
            let weekday = self.weekdays.contains(&date.weekday().to_sunday_zero_offset());
            self.months.contains(&date.month())
                && if self.either_day { day || weekday } else { day && weekday }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn times(cron: &str, zone: &str, start: &str, count: usize) -> Vec<String> {
        let (cron, zone) = (cron.parse::<Cron>().unwrap(), TimeZone::get(zone).unwrap());
        let times = cron.after(start.parse().unwrap(), &zone).take(count);
        times.map(|time| time.strftime("%m-%d %H:%M").to_string()).collect()
    }

    #[test]
    fn weekdays_count_from_sunday_and_combine_with_days_by_or() {
        let friday = "2026-12-25T07:30:00Z";
        assert_eq!(times("30 15 * * 1-5", "Asia/Shanghai", friday, 1), ["12-28 07:30"]);
        for sunday in ["0 0 * * 0", "0 0 * * 7", "0 0 * * sun", "０ ０ ＊ ＊ ７"] {
            assert_eq!(times(sunday, "UTC", friday, 1), ["12-27 00:00"], "{sunday}");
        }
        assert_eq!(
            times("0 0 * * 6-7", "UTC", friday, 3),
            ["12-26 00:00", "12-27 00:00", "01-02 00:00"]
        );
        assert_eq!(
            times("0 0 29 * 1", "UTC", friday, 3),
            ["12-28 00:00", "12-29 00:00", "01-04 00:00"]
        );
    }

    #[test]
    fn daylight_saving_moves_skips_and_does_not_repeat() {
        let new_york = |cron, start| times(cron, "America/New_York", start, 2);
        assert_eq!(
            new_york("30 9 * * 1-5", "2026-03-06T00:00:00Z"),
            ["03-06 14:30", "03-09 13:30"]
        );
        assert_eq!(new_york("30 2 * * *", "2026-03-07T00:00:00Z"), ["03-07 07:30", "03-09 06:30"]);
        assert_eq!(new_york("30 1 * * *", "2026-11-01T00:00:00Z"), ["11-01 05:30", "11-02 06:30"]);
    }

    #[test]
    fn what_is_no_unix_cron_or_never_fires_is_refused() {
        for bad in [
            "",
            "每天九点",
            "0 9 * *",
            "0 0 9 * * 1",
            "@daily",
            "0 9 0 * *",
            "*/0 9 * * *",
            "60 9 * * *",
            "0 9 * * 8",
            "0 9 L * *",
            "0 9 15W * *",
            "0 9 * * 1#2",
            "0 9 1 * +1",
            "0 9 30 2 *",
        ] {
            assert!(bad.parse::<Cron>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

        #[test]
        fn any_text_is_refused_or_fires_at_rising_times(text in "([0-9*]|[0-9*,/L#息-]{1,5})( ([0-9*]|\\*|[0-9*,/-]{1,4})){4}") {
            if let Ok(cron) = text.parse::<Cron>() {
                let times: Vec<_> = cron.after(Timestamp::UNIX_EPOCH, &TimeZone::UTC).take(5).collect();
                prop_assert!(times.len() == 5 && times.is_sorted_by(|a, b| a < b));
                prop_assert!(times.iter().all(|time| cron.fires_at(*time, &TimeZone::UTC)));
            }
        }
    }
}
