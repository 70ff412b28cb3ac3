//! The translation, against a reading of Scheduler's dialect that shares no code with it.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;
use xclaw_core::Cron;
use xclaw_core::ports::{Function, Schedule, Timing};

use super::dialect::translate;
use super::input;

/// Lord Howe's clocks move by half an hour, and Santiago's at midnight.
const ZONES: [&str; 5] = [
    "Asia/Shanghai",
    "America/New_York",
    "Europe/London",
    "Australia/Lord_Howe",
    "America/Santiago",
];
const START: Timestamp = Timestamp::constant(1_798_761_600, 0);
const END: Timestamp = Timestamp::constant(1_798_761_600 + 731 * 86_400, 0);

/// For each zone, two years of half hours with what its clocks show, but for those shown before.
static HALF_HOURS: LazyLock<[Vec<(Timestamp, DateTime)>; 5]> = LazyLock::new(|| {
    ZONES.map(|zone| {
        let (zone, mut shown) = (TimeZone::get(zone).unwrap(), HashSet::new());
        let times = START.series(30.minutes()).take_while(|time| *time < END);
        times
            .map(|time| (time, zone.to_datetime(time)))
            .filter(|(_, wall)| shown.insert(*wall))
            .collect()
    })
});

/// A `cron(...)` as the Scheduler guide describes it. What it might refuse is a panic.
struct Reading {
    minutes: BTreeSet<i8>,
    hours: BTreeSet<i8>,
    months: BTreeSet<i8>,
    days: Option<BTreeSet<i8>>,
    /// 1 is Sunday.
    weekdays: Option<BTreeSet<i8>>,
}

impl Reading {
    fn of(text: &str) -> Self {
        assert!(text.len() <= 256, "{text}");
        let inner = text.strip_prefix("cron(").unwrap().strip_suffix(')').unwrap();
        let [minute, hour, day, month, weekday, year] =
            inner.split(' ').collect::<Vec<_>>().try_into().unwrap();
        assert!(year == "*" && (day == "?") != (weekday == "?"), "{text}");
        let names = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
        Self {
            minutes: values(minute, 0, 59, &[]),
            hours: values(hour, 0, 23, &[]),
            months: values(month, 1, 12, &[]),
            days: (day != "?").then(|| values(day, 1, 31, &[])),
            weekdays: (weekday != "?").then(|| values(weekday, 1, 7, &names)),
        }
    }

    fn has(&self, date: Date) -> bool {
        let weekday = date.weekday().to_sunday_one_offset();
        self.months.contains(&date.month())
            && self.days.iter().all(|days| days.contains(&date.day()))
            && self.weekdays.iter().all(|weekdays| weekdays.contains(&weekday))
    }

    fn firings(&self, zone: usize) -> Vec<Timestamp> {
        let mut firings = Vec::new();
        for (time, wall) in &HALF_HOURS[zone] {
            if self.hours.contains(&wall.hour()) && self.has(wall.date()) {
                let minutes = self.minutes.range(wall.minute()..wall.minute() + 30);
                firings.extend(minutes.map(|minute| *time + (minute - wall.minute()).minutes()));
            }
        }
        firings
    }
}

fn values(field: &str, least: i8, most: i8, names: &[&str]) -> BTreeSet<i8> {
    if field == "*" {
        return (least..=most).collect();
    }
    let number = |word: &str| {
        let named = (least..).zip(names).find(|(_, name)| **name == word);
        named.map_or_else(|| word.parse().unwrap(), |(number, _)| number)
    };
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let (first, last) = (number(first), number(last));
        assert!(least <= first && first <= last && last <= most, "{field}");
        first..=last
    };
    field.split(',').flat_map(range).collect()
}

fn translated(cron: &str) -> String {
    translate(&Timing::Cron(cron.parse().unwrap(), TimeZone::UTC)).0
}

fn listed(values: impl IntoIterator<Item = i8>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

fn some(of: impl Iterator<Item = i8>, most: usize) -> impl Strategy<Value = String> {
    subsequence(of.collect::<Vec<_>>(), 1..=most).prop_map(listed)
}

/// The day, month and weekday fields.
fn dates() -> impl Strategy<Value = String> {
    let day = prop_oneof![3 => "\\*", 2 => some(1..=31, 31), 1 => "1-31|\\*/[2-9]|30,31|29"];
    let month = prop_oneof![3 => "\\*", 1 => some(1..=12, 12), 1 => "2|4,6|mar-nov|\\*/3"];
    let weekday = prop_oneof![2 => "\\*", 2 => some(0..=7, 8), 1 => "1-5|5-7|0-6|sun|\\*/2"];
    (day, month, weekday).prop_map(|(day, month, weekday)| format!("{day} {month} {weekday}"))
}

#[test]
fn known_rules_read_as_the_guide_has_them() {
    for (unix, scheduler) in [
        ("0 9 * * 1-5", "cron(0 9 ? * MON-FRI *)"),
        ("* 9-11,13-15 * * 6,7", "cron(* 9-11,13-15 ? * SUN,SAT *)"),
        ("*/20 0 1,15 */6 *", "cron(0,20,40 0 1,15 1,7 ? *)"),
        ("0 9 1 * 1", "cron(0 9 * * ? *)"),
        ("0 9 30 2 1", "cron(0 9 ? 2 MON *)"),
    ] {
        assert_eq!(translated(unix), scheduler);
    }
    let once = |at: &str| translate(&Timing::Once(at.parse().unwrap())).0;
    assert_eq!(once("2027-01-04T09:25:07+08:00"), "at(2027-01-04T01:25:07)");
    assert_eq!(once("2027-01-04T23:59:59.2Z"), "at(2027-01-05T00:00:00)");
}

#[test]
fn the_longest_rules_fit() {
    // Pairs with a gap of one take the most characters.
    for gap in 0..3 {
        let pairs = |least, most| listed((least..=most).filter(|value| value % 3 != gap));
        let cron = format!("{} {} {} {} *", pairs(0, 59), pairs(0, 23), pairs(1, 31), pairs(1, 12));
        assert_eq!(listed(Reading::of(&translated(&cron)).minutes), pairs(0, 59));
    }
}

#[test]
fn a_subject_stays_text_and_a_recurring_time_is_a_whole_minute() {
    let subject = format!("茅台 \"\\ {}", input::SCHEDULED_TIME);
    let delivered = |timing| {
        let (name, function) = ("task-1".into(), Function::MarketPush);
        let event = input::of(&Schedule { name, timing, function, subject: subject.clone() });
        let event = event.replace(input::SCHEDULED_TIME, "2027-01-01T00:00:43Z");
        input::firing(serde_json::from_str(&event).unwrap()).unwrap()
    };
    let firing = delivered(Timing::Cron("* * * * *".parse().unwrap(), TimeZone::UTC));
    assert_eq!(
        (firing.function, &firing.subject, firing.at),
        (Function::MarketPush, &subject, START)
    );
    let at = START + 1500.milliseconds();
    assert_eq!(delivered(Timing::Once(at)).at, at);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn a_translation_fires_at_the_same_times_for_two_years(
        minute in prop_oneof![some(0..=59, 3), "\\*/30|29-31"],
        // Clocks change in the small hours.
        hour in prop_oneof![some(0..=23, 3), some(0..=2, 3), "0,23"],
        dates in dates(),
        place in 0..ZONES.len(),
    ) {
        let Ok(cron) = format!("{minute} {hour} {dates}").parse::<Cron>() else { return Err(TestCaseError::reject("never fires")) };
        let zone = TimeZone::get(ZONES[place]).unwrap();
        let timing = Timing::Cron(cron.clone(), zone.clone());
        let (expression, zone_name) = translate(&timing);
        prop_assert_eq!(zone_name, ZONES[place]);
        let mut fired = Reading::of(&expression).firings(place);
        if cron.either_day {
            fired.retain(|time| cron.fires_at(*time, &zone));
        }
        let wanted: Vec<_> = cron.after(START - 1.second(), &zone).take_while(|time| *time < END).collect();
        prop_assert!(fired == wanted, "{expression}");
    }

    #[test]
    fn a_superset_is_used_only_where_no_expression_is_exact(dates in dates()) {
        let Ok(cron) = format!("0 0 {dates}").parse::<Cron>() else { return Err(TestCaseError::reject("never fires")) };
        // In 28 years every date falls on every weekday.
        let all = || date(2027, 1, 1).series(1.day()).take_while(|day| day.year() < 2055);
        let utc = TimeZone::UTC;
        let days = cron.after(START - 1.second(), &utc).map(|time| utc.to_datetime(time).date());
        let wanted: Vec<_> = days.take_while(|day| day.year() < 2055).collect();
        let is_exact = |reading: &Reading| all().filter(|day| reading.has(*day)).eq(wanted.iter().copied());
        let ours = Reading::of(&translated(&cron.to_string()));
        if !is_exact(&ours) {
            let used = |part: fn(&Date) -> i8| Some(wanted.iter().map(part).collect());
            let by_day = Reading { days: used(|day| day.day()), weekdays: None, ..ours };
            prop_assert!(!is_exact(&by_day));
            let weekdays = used(|day| day.weekday().to_sunday_one_offset());
            let by_weekday = Reading { days: None, weekdays, ..by_day };
            prop_assert!(!is_exact(&by_weekday));
        }
    }
}
