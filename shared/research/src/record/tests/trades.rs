//! Single trades, against arithmetic done by hand.
//!
//! On 100,000 yuan, a buy costs 25 commission + 1 transfer fee, and a sale 50 stamp duty more.

use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::{Decimal, dec};
use xclaw_finance::rules::{Commission, Rules};
use xclaw_finance::{Bar, Calendar, Market};

use super::at;
use crate::call::Action;
use crate::record::trade::{Follower, NotYet, Outcome, Tape, Trade};

/// A day of 2025 as MMDD, its open and close as they traded, and its adjustment factor.
type Day = (i16, f64, f64, f64);

fn day(number: i16) -> Date {
    date(2025, (number / 100) as i8, (number % 100) as i8)
}

fn tape(days: &[Day]) -> Tape {
    let bar = |&(number, open, close, factor): &Day| {
        let (open, close) = (open * factor, close * factor);
        let (date, high, low) = (day(number), f64::max(open, close), f64::min(open, close));
        Bar { date, open, high, low, close, volume: Some(100), amount: None }
    };
    let raw: Vec<_> = days.iter().map(|it| it.2).collect();
    Tape::new(&days.iter().map(bar).collect::<Vec<_>>(), Some(&raw), true)
}

fn follow(
    days: &[Day],
    made: &str,
    now: &str,
    action: Action,
    span: usize,
) -> Result<Outcome, NotYet> {
    let follower = Follower {
        tape: &tape(days),
        calendar: &Calendar::default(),
        rules: Rules::ordinary(Market::Cn),
        commission: Commission::usual(Market::Cn),
        made_at: at(made),
        now: at(now),
    };
    follower.follow(action, span)
}

fn trade(days: &[Day], made: &str, action: Action, span: usize) -> Trade {
    match follow(days, made, "2026-06-01T16:00", action, span) {
        Ok(Outcome::Scored(trade)) => trade,
        other => panic!("{other:?}"),
    }
}

fn summary(trade: Trade) -> (Date, Date, Decimal) {
    (trade.entry_date, trade.exit_date, trade.gain_pct)
}

#[test]
fn a_holiday_is_no_trading_day() {
    let days = [(929, 10.0, 10.0, 1.0), (930, 10.0, 10.2, 1.0), (1009, 10.5, 10.5, 1.0)];
    let of = |action| summary(trade(&days, "2025-09-29T16:00", action, 1));
    // 105,000 − (26.25 + 52.50 + 1.05) = 104,920.20, and ÷ 100,026 that is 1.048929.
    assert_eq!(of(Action::Buy), (day(930), day(1009), dec!(4.8929)));
    assert_eq!(of(Action::Hold).2, dec!(5));
    // 100,000 − 76 comes in, and 105,000 + 26.25 + 1.05 goes out: −5,103.30.
    assert_eq!(of(Action::Sell).2, dec!(-5.1033));
}

#[test]
fn a_call_must_be_in_time_for_the_auction() {
    let days = [901, 902, 903, 904].map(|number| (number, 10.0, 10.0, 1.0));
    let entry = |made| trade(&days, made, Action::Buy, 1).entry_date;
    assert_eq!(["2025-09-02T09:20", "2025-09-02T09:26"].map(entry), [day(902), day(903)]);
}

#[test]
fn a_limit_up_open_stops_a_buy_and_a_limit_down_open_its_exit() {
    let days = [
        (901, 10.0, 10.0, 1.0),
        (902, 11.0, 11.0, 1.0),
        (903, 12.0, 12.0, 1.0),
        (904, 10.8, 10.8, 1.0),
        (905, 10.2, 10.2, 1.0),
    ];
    let of = |action| summary(trade(&days, "2025-09-01T16:00", action, 1));
    // 10.2 ÷ 12 leaves 85,000, less 21.25 + 42.50 + 0.85 = 84,935.40. ÷ 100,026 = 0.849133.
    assert_eq!(of(Action::Buy), (day(903), day(905), dec!(-15.0867)));
    // Anyone can sell at limit-up. 99,924 − (109,090.91 + 27.27 + 1.09) = −9,195.27.
    assert_eq!(of(Action::Sell), (day(902), day(903), dec!(-9.1953)));
    // And buy at limit-down, but not sell: 99,924 at 10.2 is the first chance.
    let later = follow(&days, "2025-09-03T16:00", "2025-09-05T16:00", Action::Sell, 1);
    assert_eq!(later, Err(NotYet(day(908))));
}

#[test]
fn a_bonus_issue_is_no_loss_and_no_limit_down() {
    // Ten for ten: 5,000 shares at 20 become 10,000 at 10.30, which is 103,000.
    let days = [(901, 20.0, 20.0, 0.5), (902, 20.0, 20.0, 0.5), (903, 10.3, 10.4, 1.0)];
    let bought = trade(&days, "2025-09-01T16:00", Action::Buy, 1);
    // 103,000 − (25.75 + 51.50 + 1.03) = 102,921.72. ÷ 100,026 = 1.028950.
    assert_eq!(summary(bought), (day(902), day(903), dec!(2.8950)));
    assert_eq!((bought.entry_price, bought.exit_price), (dec!(20), dec!(10.3)));
}

#[test]
fn a_dividend_is_part_of_the_return() {
    // 0.50 is paid on a close of 10, and it opens at 9.50: a holder has what they had.
    let days = [(901, 10.0, 10.0, 0.95), (902, 10.0, 10.0, 0.95), (903, 9.5, 9.5, 1.0)];
    assert_eq!(trade(&days, "2025-09-01T16:00", Action::Hold, 1).gain_pct, dec!(0));
}

#[test]
fn five_locked_opens_make_a_call_untradable() {
    let prices = [(901, 10.0), (902, 11.0), (903, 12.1), (904, 13.31), (905, 14.64), (908, 16.1)];
    let days = prices.map(|(number, price)| (number, price, price, 1.0));
    let by = |now| follow(&days, "2025-09-01T16:00", now, Action::Buy, 5);
    assert_eq!(by("2025-09-08T15:10"), Err(NotYet(day(908))));
    assert_eq!(by("2025-09-08T15:30"), Ok(Outcome::Untradable));
}

#[test]
fn bars_that_stop_are_waited_for_and_the_loss_is_counted_in_the_end() {
    let days = [(901, 10.0, 10.0, 1.0), (902, 10.0, 9.2, 1.0)];
    let soon = follow(&days, "2025-09-01T16:00", "2025-09-30T16:00", Action::Hold, 1);
    assert_eq!(soon, Err(NotYet(day(903))));
    let stuck = trade(&days, "2025-09-01T16:00", Action::Hold, 1);
    assert_eq!((stuck.gain_pct, stuck.stuck), (dec!(-8), true));
}

/// After one day, in the security's own market.
fn elsewhere(symbol: &str, days: &[Day], made: &str, action: Action) -> Outcome {
    let rules = Rules::of(&symbol.parse().unwrap(), None);
    let follower = Follower {
        tape: &tape(days),
        calendar: &Calendar::default(),
        rules,
        commission: Commission::usual(rules.market()),
        made_at: at(made),
        now: at("2025-10-31T16:00"),
    };
    follower.follow(action, 1).unwrap()
}

fn scored(outcome: Outcome) -> (Date, Date, Decimal) {
    let Outcome::Scored(trade) = outcome else { panic!("{outcome:?}") };
    summary(trade)
}

#[test]
fn hong_kong_has_no_limits_and_its_own_holidays_and_duty() {
    let days = [(929, 90.91, 90.91, 1.0), (930, 100.0, 100.0, 1.0), (1002, 105.0, 105.0, 1.0)];
    let of = |action| scored(elsewhere("00700.HK", &days, "2025-09-29T17:00", action));
    // Commission, duty and levies are 30 + 100 + 12.70 on 100,000, and 31.50 + 105 + 13.34 on
    // 105,000, on either side. 104,850.16 ÷ 100,142.70 = 1.047008.
    assert_eq!(of(Action::Buy), (day(930), day(1002), dec!(4.7008)));
    // 99,857.30 − 105,149.84 = −5,292.54.
    assert_eq!(of(Action::Sell).2, dec!(-5.2925));
}

#[test]
fn a_us_call_goes_by_new_yorks_clock_and_holidays() {
    let days = [(828, 40.0), (829, 50.0), (902, 55.0), (903, 55.0)];
    let days = days.map(|(number, price)| (number, price, price, 1.0));
    let of = |made| scored(elsewhere("AAPL.US", &days, made, Action::Buy));
    // 10 to buy; 11 and FINRA's 0.34 on 2,000 shares to sell. 109,988.66 ÷ 100,010 = 1.099777.
    assert_eq!(of("2025-08-29T21:15"), (day(829), day(902), dec!(9.9777)));
    assert_eq!(of("2025-08-29T21:25").0, day(902));
}

#[test]
fn nobody_can_trade_an_index() {
    let days = [901, 902, 903].map(|number| (number, 3000.0, 3000.0, 1.0));
    for symbol in ["000001.SH", "HSI.HK", "SPX.US"] {
        let of = |action| elsewhere(symbol, &days, "2025-09-01T16:00", action);
        assert_eq!([Action::Buy, Action::Watch].map(of), [Outcome::Untradable, Outcome::NoView]);
    }
}

/// From September 1, with limit opens and suspensions.
fn walks() -> impl Strategy<Value = Vec<Day>> {
    let step = prop_oneof![Just(10), Just(-10), -9..=9_i32];
    prop::collection::vec((step, prop::bool::weighted(0.85)), 2..45).prop_map(|steps| {
        let (calendar, mut cents) = (Calendar::default(), 5000);
        let sessions = calendar.sessions_after(Market::Cn, day(831));
        let traded = sessions.zip(steps).filter(|(_, (_, traded))| *traded);
        let day = |(session, (step, _)): (xclaw_finance::Session, (i32, bool))| {
            cents = (cents * (100 + step) + 50) / 100;
            let number = i16::from(session.date.month()) * 100 + i16::from(session.date.day());
            (number, f64::from(cents) / 100.0, f64::from(cents) / 100.0, 1.0)
        };
        traded.map(day).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn later_bars_and_later_adjustments_change_no_score(
        days in walks(),
        cut in 0..45_usize,
        span in prop::sample::select(vec![1, 5, 20]),
        action in prop::sample::select(vec![Action::Buy, Action::Hold, Action::Sell]),
    ) {
        let of = |days: &[Day]| follow(days, "2025-09-01T16:00", "2025-11-20T16:00", action, span);
        let halved: Vec<_> = days.iter().map(|it| (it.0, it.1, it.2, 0.5)).collect();
        if let Ok(early) = of(&days[..cut.min(days.len())]) {
            prop_assert_eq!(of(&halved), Ok(early));
        }
    }

    #[test]
    fn a_buy_is_at_tradable_opens_and_pays_its_fees(days in walks(), span in 1..=20_usize) {
        let outcome = follow(&days, "2025-09-01T16:00", "2025-11-20T16:00", Action::Buy, span);
        if let Ok(Outcome::Scored(trade)) = outcome {
            let find = |date| days.iter().position(|it| day(it.0) == date).unwrap();
            let (entry, exit) = (find(trade.entry_date), find(trade.exit_date));
            let step = |at: usize| days[at].1 / days[at.saturating_sub(1)].2;
            prop_assert!(step(entry) < 1.097 && step(exit) > 0.903);
            let calendar = Calendar::default();
            let earliest = calendar.sessions_after(Market::Cn, trade.entry_date).nth(span - 1);
            prop_assert!(trade.entry_date > day(901) && trade.exit_date >= earliest.unwrap().date);
            // 0.026% in and 0.076% out.
            let expected = (days[exit].1 / days[entry].1 * 0.99924 / 1.00026 - 1.0) * 100.0;
            prop_assert!((trade.gain_pct.as_f64() - expected).abs() < 0.001);
        }
    }
}
