//! When a task runs.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use xclaw_core::ports::Timing;
use xclaw_core::repo::tasks::Trigger;
use xclaw_core::{BadCron, Cron, text};
use xclaw_finance::{Calendar, Market, half_width};

const YEAR: SignedDuration = SignedDuration::from_hours(367 * 24);
/// More minutes than the longest holiday has.
const MOST_SKIPPED: usize = 20_000;
/// Where EventBridge Scheduler's years end.
const LAST_YEAR: i16 = 2199;

/// A [`Trigger`] that has been read. Its errors are in Chinese.
pub struct Rule {
    pub(super) timing: Timing,
    pub(super) trading_days: Option<Market>,
}

impl Rule {
    pub fn read(trigger: &Trigger) -> Result<Self, String> {
        Ok(match trigger {
            Trigger::Once { at } => Self { timing: Timing::Once(*at), trading_days: None },
            Trigger::Cron { expression, zone, trading_days } => Self {
                timing: Timing::Cron(cron(expression)?, Self::zone(zone)?),
                trading_days: *trading_days,
            },
        })
    }

    pub fn zone(name: &str) -> Result<TimeZone, String> {
        TimeZone::get(name.trim()).ok().filter(|zone| zone.iana_name().is_some()).ok_or_else(|| {
            let name = text::abridge(name, 60);
            format!("没有时区“{name}”，请用 IANA 名称，如 Asia/Shanghai、America/New_York")
        })
    }

    /// A time with an offset, or one on the clocks of `zone`, to the second.
    pub fn time(typed: &str, zone: &TimeZone) -> Result<Timestamp, String> {
        let (plain, typed) = (half_width(typed.trim()), text::abridge(typed, 60));
        let unreadable = || format!("时间“{typed}”无效，请写成 YYYY-MM-DD HH:MM");
        let time = match plain.parse::<Timestamp>() {
            Ok(time) => time,
            // A date alone would be read as midnight.
            Err(_) if !plain.contains(':') => return Err(unreadable()),
            Err(_) => {
                let local = plain.parse::<DateTime>().map_err(|_| unreadable())?;
                let time = zone.to_ambiguous_timestamp(local);
                if matches!(time.offset(), AmbiguousOffset::Gap { .. }) {
                    return Err(format!("时间“{typed}”因夏令时切换而不存在"));
                }
                time.earlier().map_err(|_| unreadable())?
            }
        };
        if TimeZone::UTC.to_datetime(time).year() > LAST_YEAR {
            return Err(format!("时间“{typed}”太远，最晚到 {LAST_YEAR} 年"));
        }
        Timestamp::from_second(time.as_second()).map_err(|_| unreadable())
    }

    /// Its times after `start`, without those that `calendar` closes. They end where nine years
    /// pass without one.
    pub fn after<'a>(
        &'a self,
        start: Timestamp,
        calendar: &'a Calendar,
    ) -> impl Iterator<Item = Timestamp> + 'a {
        let next = move |last: Timestamp| match &self.timing {
            Timing::Once(at) => Some(*at).filter(|at| *at > last),
            Timing::Cron(cron, zone) => cron
                .after(last, zone)
                .take(MOST_SKIPPED)
                .take_while(|time| time.duration_since(last) < YEAR * 9)
                .find(|time| {
                    self.trading_days
                        .is_none_or(|market| calendar.is_trading_day(market, market.date_at(*time)))
                }),
        };
        std::iter::successors(next(start), move |last| next(*last))
    }

    /// Whether two times are less than `gap` apart in the year from its next one.
    pub(super) fn is_denser_than(&self, gap: SignedDuration, now: Timestamp) -> bool {
        let Timing::Cron(cron, zone) = &self.timing else { return false };
        let mut times = cron.after(now, zone);
        let Some(first) = times.next() else { return false };
        let mut last = first;
        times
            .take_while(|time| time.duration_since(first) < YEAR)
            .any(|time| time.duration_since(std::mem::replace(&mut last, time)) < gap)
    }
}

pub(super) fn cron(expression: &str) -> Result<Cron, String> {
    expression.parse().map_err(|error| {
        let why = match error {
            BadCron::Fields(count) => format!("需要 5 段（分 时 日 月 周），这里有 {count} 段"),
            BadCron::Never => "没有这样的日期".into(),
            _ => {
                "各段依次是分 0-59、时 0-23、日 1-31、月 1-12、周 0-7，可用 * , - /，不支持 L、W、#"
                    .into()
            }
        };
        format!("cron 表达式“{}”无效：{why}", text::abridge(expression, 60))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(cron: &str, zone: &str, trading_days: Option<Market>) -> Rule {
        Rule::read(&Trigger::Cron { expression: cron.into(), zone: zone.into(), trading_days })
            .unwrap()
    }

    #[test]
    fn the_smallest_gap_counts_across_hours_days_and_clock_changes() {
        let dense = |cron, zone| {
            rule(cron, zone, None).is_denser_than(
                SignedDuration::from_mins(5),
                "2026-06-01T00:00:00Z".parse().unwrap(),
            )
        };
        for cron in ["* * * * *", "*/7 * * * *", "0,58 0,23 * * *", "0,1 9 29 2 *"] {
            assert!(dense(cron, "UTC"), "{cron}");
        }
        for cron in ["*/5 9 * * *", "*/7 9 * * *", "0,58 0,23 * * 1", "0,58 1,3 * * *"] {
            assert!(!dense(cron, "UTC"), "{cron}");
        }
        assert!(dense("0,58 1,3 * * *", "America/New_York"));
    }

    #[test]
    fn trading_days_are_those_of_the_markets_own_date() {
        let calendar = Calendar::new(Vec::new());
        let next = |cron, market| {
            let rule = rule(cron, "Asia/Shanghai", Some(market));
            let next = rule.after("2025-10-03T12:00:00Z".parse().unwrap(), &calendar).next();
            next.map(|time| time.to_string())
        };
        assert_eq!(next("* * * * *", Market::Cn).unwrap(), "2025-10-08T16:00:00Z");
        assert_eq!(next("0 7 * * *", Market::Us).unwrap(), "2025-10-03T23:00:00Z");
        assert_eq!(next("0 9 * * 6", Market::Cn), None);
    }

    #[test]
    fn a_time_is_read_in_its_zone_unless_it_has_an_offset() {
        let zone = Rule::zone("america/new_york").unwrap();
        for typed in ["2026-03-09 09:30", "2026-03-09T21:30:00.5+08:00", " ２０２６-03-09 09：30 "]
        {
            assert_eq!(Rule::time(typed, &zone).unwrap().to_string(), "2026-03-09T13:30:00Z");
        }
        for bad in
            ["2026-03-08 02:30", "2026-03-09", "2026-02-30 09:00", "明天", "2200-06-01 09:00"]
        {
            assert!(Rule::time(bad, &zone).is_err(), "{bad}");
        }
    }
}
