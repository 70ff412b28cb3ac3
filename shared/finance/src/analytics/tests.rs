//! The bars are synthetic. The coefficients come from Python's `statistics.correlation`.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rust_decimal::dec;

use super::*;
use crate::{Bar, Period};

const ONE: [f64; 8] = [100.0, 102.0, 101.0, 105.0, 104.0, 108.0, 107.0, 111.0];
const OTHER: [f64; 8] = [50.0, 50.5, 50.8, 51.9, 51.0, 52.5, 52.9, 53.1];

/// Day 0 is a Monday.
fn day(n: usize) -> Date {
    date(2025, 12, 1) + (n as i64).days()
}

/// Days that open at their low and close at their high.
fn ranges(days: &[(f64, f64)]) -> Vec<Bar> {
    let bar = |(n, &(low, high))| Bar {
        date: day(n),
        open: low,
        high,
        low,
        close: high,
        volume: None,
        amount: None,
    };
    days.iter().enumerate().map(bar).collect()
}

fn closes(prices: &[f64]) -> Vec<Bar> {
    ranges(&prices.iter().map(|price| (*price, *price)).collect::<Vec<_>>())
}

#[track_caller]
fn assert_near(value: Option<f64>, expected: f64) {
    assert!((value.unwrap() - expected).abs() < 1e-9, "{value:?} is not {expected}");
}

#[test]
fn a_gap_is_filled_when_the_price_touches_the_edge_that_it_left() {
    let found = gaps(&ranges(&[(7.0, 8.0), (9.0, 10.0), (8.5, 9.5), (8.0, 9.0)]));
    let gap = Gap {
        date: day(1),
        direction: Direction::Up,
        low: 8.0,
        high: 9.0,
        size_pct: 12.5,
        open_pct: 12.5,
        fill: Fill::Filled { date: day(3), after: 2 },
    };
    assert_eq!(found, [gap]);
}

#[test]
fn a_gap_that_is_partly_filled_says_what_is_left() {
    let found = gaps(&ranges(&[(15.0, 16.0), (12.0, 13.0), (12.5, 14.0), (12.0, 13.0)]));
    let gap = Gap {
        date: day(1),
        direction: Direction::Down,
        low: 13.0,
        high: 15.0,
        size_pct: 12.5,
        open_pct: -25.0,
        fill: Fill::Open { low: 14.0, high: 15.0 },
    };
    assert_eq!(found, [gap]);
}

#[test]
fn ranges_that_touch_leave_no_gap_but_one_tick_does() {
    assert_eq!(gaps(&ranges(&[(9.0, 10.0), (10.0, 11.0), (11.000_001, 12.0)])), []);
    assert_eq!(gaps(&ranges(&[(1990.0, 2000.0), (2000.01, 2010.0)])).len(), 1);
    assert_eq!(gaps(&[]), []);
}

#[test]
fn correlation_is_of_returns() {
    let found = correlation(&closes(&ONE), &closes(&OTHER), Period::Daily);
    assert_near(found.coefficient, 0.6712354820);
    assert_eq!((found.samples, found.span), (7, Some((day(0), day(7)))));
}

#[test]
fn after_one_markets_holiday_both_returns_cover_the_same_days() {
    let mut other = closes(&OTHER);
    other.remove(3);
    let found = correlation(&closes(&ONE), &other, Period::Daily);
    assert_near(found.coefficient, 0.3557958299);
    assert_eq!(found.samples, 6);
}

#[test]
fn a_week_ends_on_the_last_day_that_both_traded() {
    // Only Thursdays carry the prices, and the other market is shut from Friday to Sunday.
    let weeks = |prices: [f64; 8]| {
        closes(&prices.map(|price| [1.0, 2.0, 3.0, price, 5.0, 6.0, 7.0]).concat())
    };
    let mut other = weeks(OTHER);
    other.retain(|bar| bar.date.weekday().to_monday_one_offset() <= 4);
    let found = correlation(&weeks(ONE), &other, Period::Weekly);
    assert_near(found.coefficient, 0.6712354820);
    assert_eq!((found.samples, found.span), (7, Some((day(3), day(52)))));
    let months = correlation(&weeks(ONE), &other, Period::Monthly);
    assert_eq!((months.samples, months.span), (1, Some((date(2025, 12, 31), day(52)))));
}

#[test]
fn correlation_is_undefined_for_flat_prices_and_short_histories() {
    let steady: Vec<_> = (0..8).map(|n| 1.1f64.powi(n)).collect();
    for (other, samples) in [(&[5.0; 8][..], 7), (&steady, 7), (&OTHER[..5], 4), (&[], 0)] {
        let found = correlation(&closes(&ONE), &closes(other), Period::Daily);
        assert_eq!((found.coefficient, found.samples), (None, samples));
    }
}

#[test]
fn liquidity_counts_idle_days_but_takes_no_price_impact_from_them() {
    let mut bars = ranges(&[(10.0, 10.0), (10.0, 11.0), (11.0, 11.0), (9.35, 9.9)]);
    for (bar, (volume, amount)) in bars.iter_mut().zip([(7, 7.0), (20, 2e8), (0, 0.0), (10, 5e7)]) {
        (bar.volume, bar.amount) = (Some(volume), Some(amount));
    }
    let found = liquidity(&bars, 1, None);
    assert_eq!((found.days, found.zero_volume_days, found.estimated_days), (3, Some(1), 0));
    assert_eq!((found.mean_volume, found.median_amount), (Some(10.0), Some(5e7)));
    assert_eq!(found.mean_amount, Some(2.5e8 / 3.0));
    // 10% on 2 亿 and 10% on half a 亿.
    assert_near(found.amihud, (5.0 + 20.0) / 2.0);
    assert_near(found.mean_range_pct, (10.0 + 0.0 + 5.0) / 3.0);
    assert_eq!((found.turnover_pct(40.0), found.turnover_pct(0.0)), (Some(25.0), None));
}

#[test]
fn a_missing_amount_is_estimated_from_the_prices_that_were_paid() {
    let mut bars = closes(&[100.0, 100.0]);
    bars.iter_mut().for_each(|bar| bar.volume = Some(100));
    // One share became three.
    let found = liquidity(&bars, 0, Some(&[300.0, 100.0]));
    assert_eq!((found.mean_amount, found.median_amount), (Some(20_000.0), Some(20_000.0)));
    assert_eq!((found.estimated_days, found.amihud), (2, Some(0.0)));
}

#[test]
fn unknown_volume_is_not_zero_volume() {
    let bars = closes(&ONE);
    let found = liquidity(&bars, 0, None);
    assert_eq!(
        [found.mean_volume, found.mean_amount, found.median_amount, found.amihud],
        [None; 4]
    );
    assert_eq!((found.zero_volume_days, found.unknown_volume_days), (None, 8));
}

#[test]
fn a_premium_is_a_share_of_the_net_value() {
    assert_eq!(premium_pct(dec!(1.5), dec!(1.2)), Some(dec!(25)));
    assert_eq!(premium_pct(dec!(7.99), dec!(8)), Some(dec!(-0.13)));
    assert_eq!([premium_pct(dec!(1), dec!(0)), premium_pct(dec!(0), dec!(1))], [None; 2]);
}

#[test]
fn cross_border_funds_are_told_by_code_or_name() {
    for (code, name, expected) in [
        ("513999", "样例ETF", true),
        ("159999", "样例纳指ETF", true),
        ("159999", "样例沙特ETF", true),
        ("510999", "样例300ETF", false),
        ("600999", "样例港务", false),
    ] {
        assert_eq!(may_be_cross_border(&code.parse().unwrap(), name), expected, "{name}");
    }
}

fn any_bars() -> impl Strategy<Value = Vec<Bar>> {
    let day = (90..110, 0..6).prop_map(|(low, range)| (f64::from(low), f64::from(low + range)));
    prop::collection::vec(day, 8..40).prop_map(|days| ranges(&days))
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn nothing_has_traded_in_what_is_left_of_a_gap(bars in any_bars()) {
        for gap in gaps(&bars) {
            if let Fill::Open { low, high } = gap.fill {
                prop_assert!(gap.low <= low && low < high && high <= gap.high);
                let mut since = bars.iter().filter(|bar| bar.date >= gap.date);
                prop_assert!(since.all(|bar| bar.low >= high || bar.high <= low));
            }
        }
    }

    #[test]
    fn later_bars_never_change_a_filled_gap(bars in any_bars(), cut in 0..8usize) {
        for (early, late) in gaps(&bars[..cut]).iter().zip(gaps(&bars)) {
            prop_assert_eq!(early.date, late.date);
            if let Fill::Filled { .. } = early.fill {
                prop_assert_eq!(*early, late);
            }
        }
    }

    #[test]
    fn correlation_ignores_order_and_scale(one in any_bars(), other in any_bars(), by in 0.01..99.0) {
        let scaled: Vec<_> = one.iter().map(|bar| Bar { close: bar.close * by, ..*bar }).collect();
        let of = |a: &[Bar], b: &[Bar]| correlation(a, b, Period::Daily).coefficient.unwrap();
        prop_assert!((of(&one, &other) - of(&other, &scaled)).abs() < 1e-9);
        prop_assert!((of(&one, &scaled) - 1.0).abs() < 1e-9);
    }

    #[test]
    fn twice_the_trading_halves_the_price_impact(bars in any_bars(), shares in 1..1_000_000u64) {
        let amihud = |volume| {
            let bars: Vec<_> = bars.iter().map(|bar| Bar { volume: Some(volume), ..*bar }).collect();
            liquidity(&bars, 1, None).amihud.unwrap()
        };
        prop_assert_eq!(amihud(shares), 2.0 * amihud(2 * shares));
    }
}
