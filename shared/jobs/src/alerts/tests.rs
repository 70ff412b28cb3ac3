use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::{Decimal, dec};
use xclaw_finance::ledger::{Asset, Entry, Event, Fill};
use xclaw_finance::{Bar, Calendar, Market, Quote, Session, Status};

use super::cost;
use super::day::{Past, Step, is_live, trading};
use super::rule::Condition::{self, *};
use super::rule::{Latch, Scene};

const TODAY: Date = date(2026, 6, 26);

fn quote(symbol: &str, prev_close: Decimal, price: Decimal) -> Quote {
    let mut quote = Quote::new(symbol.parse().unwrap(), "样例".into(), Timestamp::UNIX_EPOCH);
    quote.as_of = session(&quote).open + SignedDuration::from_hours(1);
    Quote { price: Some(price), prev_close: Some(prev_close), ..quote }
}

fn session(quote: &Quote) -> Session {
    Calendar::default().session(quote.symbol.market(), TODAY).unwrap()
}

fn holds(condition: Condition, quote: &Quote, past: &Past) -> Option<bool> {
    condition.holds(&Scene { quote, session: &session(quote), past, cost: None })
}

/// Six sessions up to yesterday that closed at 100 on 2.4 million shares, and today's if the
/// earlier ones have a `factor`.
fn past(quote: &Quote, factor: Option<f64>) -> Past {
    let calendar = Calendar::default();
    let bar = |date, close| {
        let volume = Some(2_400_000);
        Bar { date, open: close, high: close, low: close, close, volume, amount: None }
    };
    let days = calendar.sessions_before(quote.symbol.market(), TODAY).take(6);
    let mut bars: Vec<_> = days.map(|it| bar(it.date, 100.0 * factor.unwrap_or(1.0))).collect();
    bars.reverse();
    bars.extend(factor.map(|_| bar(TODAY, 100.0)));
    Past::read(&calendar, quote, &bars, &vec![100.0; bars.len()])
}

fn entry(day: i8, event: Event) -> Entry {
    let asset = Asset::Listed("600519.SH".parse().unwrap());
    Entry { asset, date: date(2026, 6, day), time: None, event }
}

fn buy(day: i8, price: Decimal) -> Entry {
    entry(day, Event::Buy(Fill::at(dec!(100), price, dec!(5)).unwrap()))
}

#[test]
fn each_board_has_its_own_limit() {
    for (symbol, name, prev_close, price, condition, reached) in [
        ("600519.SH", "样例", dec!(10.05), dec!(11.06), LimitUp, true),
        ("600519.SH", "样例", dec!(10.05), dec!(11.05), LimitUp, false),
        ("600519.SH", "*ST样例", dec!(10), dec!(9.5), LimitDown, true),
        ("300750.SZ", "样例", dec!(10), dec!(11), LimitUp, false),
        ("300750.SZ", "ST样例", dec!(10), dec!(12), LimitUp, true),
        ("688981.SH", "C样例", dec!(10), dec!(12), LimitUp, false),
        ("920001.BJ", "样例", dec!(10.43), dec!(13.55), LimitUp, true),
        ("920001.BJ", "样例", dec!(10.43), dec!(7.31), LimitDown, true),
        ("159915.SZ", "样例", dec!(2), dec!(2.2), LimitUp, false),
    ] {
        let quote = Quote { name: name.into(), ..quote(symbol, prev_close, price) };
        assert_eq!(holds(condition, &quote, &Past::default()), Some(reached), "{symbol} {price}");
    }
}

#[test]
fn checks_keep_to_lunch_holidays_and_half_days() {
    for (market, time, open) in [
        (Market::Cn, "2026-06-26T09:29+08:00", false),
        (Market::Cn, "2026-06-26T11:31+08:00", true),
        (Market::Cn, "2026-06-26T11:45+08:00", false),
        (Market::Cn, "2026-06-26T15:05+08:00", false),
        (Market::Cn, "2026-10-01T10:00+08:00", false),
        (Market::Hk, "2026-06-26T16:10+08:00", true),
        (Market::Hk, "2026-12-24T14:00+08:00", false),
        (Market::Us, "2026-11-27T12:30-05:00", true),
        (Market::Us, "2026-11-27T13:30-05:00", false),
    ] {
        let session = trading(&Calendar::default(), market, time.parse().unwrap());
        assert_eq!(session.is_some(), open, "{time}");
    }
}

#[test]
fn only_a_recent_trade_counts() {
    let good = quote("600519.SH", dec!(100), dec!(90));
    let live = |quote: &Quote| is_live(quote, &session(quote), good.as_of);
    assert!(live(&good));
    assert!(!live(&Quote { status: Status::Suspended, ..good.clone() }));
    assert!(!live(&Quote { price: Some(dec!(0)), ..good.clone() }));
    assert!(!live(&Quote { as_of: good.as_of - SignedDuration::from_mins(6), ..good.clone() }));
}

#[test]
fn volume_is_set_against_as_many_minutes() {
    let mut quote = Quote { volume: Some(1_500_000), ..quote("600519.SH", dec!(100), dec!(100)) };
    let (past, session) = (past(&quote, None), session(&quote));
    for (minutes, ratio) in [(1, dec!(5)), (60, dec!(2.5)), (240, dec!(1))] {
        quote.as_of = session.open + SignedDuration::from_mins(minutes);
        assert_eq!(past.volume_ratio(&quote, &session), Some(ratio));
    }
}

#[test]
fn an_ex_date_is_neither_a_fall_nor_a_surge() {
    let halved = Quote { volume: Some(1_200_000), ..quote("600519.SH", dec!(50), dec!(50)) };
    let bonus = past(&halved, None);
    assert_eq!(bonus.steps, [Step { date: TODAY, close: dec!(100), ratio: dec!(0.5) }]);
    assert_eq!(holds(Volume(dec!(1.5)), &halved, &bonus), Some(false));
    // This previous close does not allow for the dividend.
    let paid = quote("00700.HK", dec!(100), dec!(94));
    assert_eq!(holds(Fall(dec!(5)), &paid, &past(&paid, Some(0.94))), Some(false));
    assert_eq!(holds(Fall(dec!(5)), &paid, &past(&paid, Some(1.0))), Some(true));
    assert_eq!(holds(Fall(dec!(5)), &paid, &past(&paid, None)), None);
}

#[test]
fn without_bars_only_a_fall_that_was_seen_counts() {
    let below = |prev_close| {
        holds(Below(dec!(95)), &quote("600519.SH", prev_close, dec!(90)), &Past::default())
    };
    assert_eq!([below(dec!(100)), below(dec!(91))], [Some(true), None]);
}

#[test]
fn the_entry_is_offered_to_those_who_held_overnight_and_have_not_booked_it() {
    let dividend = entry(26, Event::Dividend { amount: dec!(10) });
    assert_eq!(cost::entitled(&[buy(1, dec!(9)), buy(26, dec!(9))], TODAY), Some(dec!(100)));
    assert_eq!(cost::entitled(&[buy(26, dec!(9))], TODAY), None);
    assert_eq!(cost::entitled(&[buy(1, dec!(9)), dividend], TODAY), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn a_bonus_lowers_the_cost_once_whenever_it_is_booked(
        price in 1..2000i64, bonus in 1..300i64, booked in prop::option::of(9..30i8),
    ) {
        let ratio = dec!(100) / Decimal::from(100 + bonus);
        let step = Step { date: date(2026, 6, 10), close: price.into(), ratio };
        let mut entries = vec![buy(1, price.into())];
        entries.extend(booked.map(|day| entry(day, Event::Bonus { shares: bonus.into() })));
        let expected = Some((Decimal::from(price) * ratio).round_dp(4));
        prop_assert_eq!(cost::adjusted(&entries, &[step]), expected);
        if booked.is_some() {
            prop_assert_eq!(cost::adjusted(&entries, &[]), expected);
        }
        prop_assert_eq!(cost::adjusted(&[buy(10, price.into())], &[step]), Some(price.into()));
    }

    #[test]
    fn a_crossing_fires_once_and_never_within_the_cool_down(
        minutes in prop::collection::vec(any::<bool>(), 1..120), cool_down in 1..20i64,
    ) {
        let (mut latch, mut last, mut told) = (Latch::default(), None, false);
        let pause = SignedDuration::from_mins(cool_down);
        for (minute, holds) in (0i64..).zip(minutes) {
            let at = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute);
            let due = holds && !told && last.is_none_or(|last| minute - last >= cool_down);
            prop_assert_eq!(latch.see(holds, at, None, pause), due);
            prop_assert!(!latch.see(holds, at, None, pause));
            if due {
                last = Some(minute);
                // An instance that is behind must not open the latch again.
                latch.see(false, at - SignedDuration::from_secs(3), None, pause);
            }
            told = holds && (told || due);
        }
    }
}
