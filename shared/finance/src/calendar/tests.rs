use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::Market::{Cn, Hk, Us};

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

#[test]
fn every_year_of_the_table_is_read() {
    let calendar = Calendar::default();
    for (market, days_in_2026) in [(Cn, 242), (Hk, 247), (Us, 251)] {
        for year in 2020..=2027 {
            assert!(table::year(market, date(year, 1, 1)).is_some(), "{market:?} {year}");
        }
        let year = calendar.sessions_after(market, date(2025, 12, 31));
        assert_eq!(year.take_while(|it| it.date.year() == 2026).count(), days_in_2026);
    }
}

#[test]
fn each_day_comes_with_how_sure_it_is() {
    let calendar = Calendar::new(vec![(Cn, date(2028, 1, 3))]);
    for (market, day, trades, certainty) in [
        (Cn, date(2025, 10, 2), false, Certainty::Known),
        (Hk, date(2025, 10, 2), true, Certainty::Known),
        // A working Saturday.
        (Cn, date(2025, 10, 11), false, Certainty::Known),
        (Cn, date(2027, 2, 12), false, Certainty::Provisional),
        (Cn, date(2027, 2, 15), true, Certainty::Provisional),
        (Cn, date(2028, 1, 3), false, Certainty::Known),
        (Hk, date(2028, 1, 3), true, Certainty::Unknown),
    ] {
        let found = (calendar.is_trading_day(market, day), calendar.certainty(market, day));
        assert_eq!(found, (trades, certainty), "{market:?} {day}");
    }
}

#[test]
fn hours_follow_daylight_saving_and_half_days() {
    for (market, day, open, close) in [
        (Us, date(2026, 3, 6), "2026-03-06T14:30Z", "2026-03-06T21:00Z"),
        (Us, date(2026, 3, 9), "2026-03-09T13:30Z", "2026-03-09T20:00Z"),
        (Us, date(2026, 11, 27), "2026-11-27T14:30Z", "2026-11-27T18:00Z"),
        (Hk, date(2026, 12, 24), "2026-12-24T01:30Z", "2026-12-24T04:00Z"),
    ] {
        let session = Calendar::default().session(market, day).unwrap();
        assert_eq!((session.open, session.close), (at(open), at(close)));
    }
    let session = Calendar::default().session(Cn, date(2026, 3, 2)).unwrap();
    let phases = ["09:29", "09:30", "11:30", "13:00", "15:00"]
        .map(|time| session.phase(at(&format!("2026-03-02T{time}+08:00"))));
    assert_eq!(
        phases,
        [Phase::BeforeOpen, Phase::Open, Phase::Lunch, Phase::Open, Phase::AfterClose]
    );
}

#[test]
fn a_quote_is_stale_once_a_whole_session_has_passed_it() {
    for (as_of, now, age) in [
        ("2026-02-13", "2026-02-24T14:59", Age::Earlier),
        ("2026-02-13", "2026-02-24T15:00", Age::Stale),
        ("2026-02-24", "2026-02-24T23:00", Age::Today),
        // These weekdays may have been holidays.
        ("2028-01-24", "2028-02-02T16:00", Age::Earlier),
        ("2028-01-24", "2028-02-07T16:00", Age::Stale),
    ] {
        let as_of = at(&format!("{as_of}T15:00+08:00"));
        let quote = Quote::new("600000".parse().unwrap(), String::new(), as_of);
        assert_eq!(Calendar::default().age(&quote, at(&format!("{now}+08:00"))), age, "{now}");
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_quiet_spell_holds_no_trading(
        second in 1_570_000_000..1_850_000_000i64,
        market in prop::sample::select(vec![Cn, Hk, Us]),
    ) {
        let (calendar, now) = (Calendar::default(), Timestamp::from_second(second).unwrap());
        let latest = calendar.latest_session(market, now).unwrap();
        let next = calendar.sessions_after(market, latest.date).next().unwrap();
        prop_assert!(latest.open <= now && now < next.open);
        if let Some(until) = calendar.quiet_until(market, now) {
            prop_assert!(latest.settled < now && now < until && until < next.open);
        }
    }
}
