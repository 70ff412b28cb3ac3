//! A [`Timing`] in Scheduler's own words.

use jiff::SignedDuration;
use jiff::civil::Date;
use xclaw_core::Cron;
use xclaw_core::ports::Timing;

/// Names, because Scheduler numbers Sunday 1 where Unix has 0.
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const LEAP_YEAR: i16 = 2028;

/// The expression and its zone.
pub(super) fn translate(timing: &Timing) -> (String, &str) {
    match timing {
        Timing::Once(at) => {
            // It counts in seconds, and must not fire early.
            let at = at.checked_add(SignedDuration::new(0, 999_999_999)).unwrap_or(*at);
            (at.strftime("at(%Y-%m-%dT%H:%M:%S)").to_string(), "UTC")
        }
        Timing::Cron(cron, zone) => (expression(cron), zone.iana_name().unwrap_or("UTC")),
    }
}

/// With runs written as ranges, the longest is within the limit of 256 characters.
fn expression(cron: &Cron) -> String {
    let numbers = |values: &[i8], all| field(values, all, |value| value.to_string());
    let name = |day: i8| WEEKDAYS[usize::from(day.unsigned_abs()) % 7].to_owned();
    let exists =
        |&day: &i8| cron.months.iter().any(|&month| Date::new(LEAP_YEAR, month, day).is_ok());
    let (day, weekday) = if cron.either_day && cron.days.iter().any(exists) {
        // Scheduler takes days or weekdays, never both. `Cron::fires_at` drops the extra firings.
        ("*".into(), "?".into())
    } else if cron.either_day || cron.weekdays.len() < WEEKDAYS.len() {
        ("?".into(), field(&cron.weekdays, WEEKDAYS.len(), name))
    } else {
        (numbers(&cron.days, 31), "?".to_owned())
    };
    let (minute, hour) = (numbers(&cron.minutes, 60), numbers(&cron.hours, 24));
    format!("cron({minute} {hour} {day} {} {weekday} *)", numbers(&cron.months, 12))
}

fn field(values: &[i8], all: usize, show: impl Fn(i8) -> String) -> String {
    if values.len() == all {
        return "*".into();
    }
    let runs = values.chunk_by(|a, b| a + 1 == *b).map(|run| match *run {
        [first, .., last] => format!("{}-{}", show(first), show(last)),
        _ => run.iter().copied().map(&show).collect(),
    });
    runs.collect::<Vec<_>>().join(",")
}
