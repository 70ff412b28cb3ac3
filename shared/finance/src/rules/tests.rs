use rust_decimal::{Decimal, dec};

use super::Side::{Buy, Sell};
use super::*;
use crate::Bar;

fn rules(symbol: &str) -> Rules {
    let (symbol, name) = symbol.split_once(' ').unwrap_or((symbol, "样例"));
    Rules::of(&symbol.parse().unwrap(), Some(name))
}

/// Commission, stamp duty and the rest, for 1,000 shares.
fn fees(symbol: &str, day: &str, side: Side, amount: Decimal) -> String {
    let rules = rules(symbol);
    let usual = Commission::usual(rules.market());
    let fees = rules.fees(usual, day.parse().unwrap(), side, 1000, amount);
    format!("{:.2} {:.2} {:.2}", fees.commission, fees.stamp_duty, fees.other)
}

#[test]
fn mainland_fees_are_those_of_the_day() {
    for (symbol, day, side, amount, expected) in [
        ("600000", "2023-08-28", Buy, dec!(100_000), "25.00 0.00 1.00"),
        ("600000", "2023-08-28", Sell, dec!(100_000), "25.00 50.00 1.00"),
        ("600000", "2023-08-25", Sell, dec!(100_000), "25.00 100.00 1.00"),
        ("000002", "2022-04-29", Buy, dec!(100_000), "25.00 0.00 1.00"),
        ("000002", "2022-04-28", Buy, dec!(100_000), "25.00 0.00 2.00"),
        ("600000", "2008-09-19", Buy, dec!(100_000), "25.00 0.00 2.00"),
        ("600000", "2007-05-30", Buy, dec!(100_000), "25.00 300.00 2.00"),
        // 0.8825 is under the minimum, 1.765 rounds up and 0.0353 too.
        ("600000", "2026-03-02", Sell, dec!(3530), "5.00 1.77 0.04"),
        ("510300", "2026-03-02", Sell, dec!(100_000), "25.00 0.00 0.00"),
        ("000300", "2026-03-02", Sell, dec!(100_000), "25.00 0.00 0.00"),
    ] {
        assert_eq!(fees(symbol, day, side, amount), expected, "{symbol} {day} {side:?}");
    }
}

#[test]
fn hong_kong_taxes_both_sides_to_the_next_dollar() {
    for (symbol, day, side, expected) in [
        // Trading 5.66, SFC 2.70, AFRC 0.15 and settlement 4.20.
        ("00700", "2025-06-30", Buy, "30.03 101.00 12.71"),
        ("00700", "2025-06-27", Sell, "30.03 101.00 10.51"),
        ("00700", "2023-11-16", Buy, "30.03 131.00 10.51"),
        // Trading 5.01, SFC 2.70 and settlement 2.00.
        ("00700", "2021-07-30", Buy, "30.03 101.00 9.71"),
        ("02800", "2025-06-30", Sell, "30.03 0.00 12.71"),
    ] {
        assert_eq!(fees(symbol, day, side, dec!(100_100)), expected, "{symbol} {day}");
    }
}

#[test]
fn us_regulators_charge_the_seller() {
    for (day, side, expected) in [
        ("2026-04-06", Buy, "20.00 0.00 0.00"),
        // SEC 4.12 and FINRA 0.195.
        ("2026-04-06", Sell, "20.00 0.00 4.32"),
        ("2026-04-02", Sell, "20.00 0.00 0.20"),
        ("2026-10-01", Sell, "20.00 0.00 4.12"),
        ("2025-05-13", Sell, "20.00 0.00 5.73"),
    ] {
        assert_eq!(fees("AAPL", day, side, dec!(200_000)), expected, "{day} {side:?}");
    }
    let usual = Commission::usual(Market::Us);
    let many = rules("AAPL").fees(usual, "2026-04-02".parse().unwrap(), Sell, 100_000, dec!(1));
    assert_eq!(many.other, dec!(9.79));
}

#[test]
fn each_board_has_its_lot() {
    let lot = |rules: Rules| (rules.lot().least, rules.lot().step, rules.lot_is_guessed());
    assert_eq!(lot(rules("600000")), (100, 100, false));
    assert_eq!(lot(rules("688001")), (200, 1, false));
    assert_eq!(lot(rules("920001")), (100, 1, false));
    assert_eq!(lot(rules("AAPL")), (1, 1, false));
    assert_eq!(lot(rules("00005")), (100, 100, true));
    assert_eq!(lot(rules("00005").with_lot(Some(400))), (400, 400, false));
}

/// A day that opens at `open`, and trades on both sides of it.
fn day(date: &str, open: f64) -> Bar {
    let (date, high, low) = (date.parse().unwrap(), open * 1.01, open * 0.99);
    Bar { date, open, high, low, close: open, volume: None, amount: None }
}

#[test]
fn the_limit_depends_on_the_board_and_the_day_and_is_exact_to_the_tick() {
    for (symbol, date, previous, down, up, tick) in [
        ("600000", "2026-03-02", 10.05, 9.05, 11.06, 0.01),
        ("600000", "2026-03-02", 1.15, 1.04, 1.27, 0.01),
        ("600000 *ST样例", "2026-07-03", 10.0, 9.5, 10.5, 0.01),
        ("600000 *ST样例", "2026-07-06", 10.0, 9.0, 11.0, 0.01),
        ("300001", "2020-08-21", 10.0, 9.0, 11.0, 0.01),
        ("300001 ST样例", "2020-08-24", 10.0, 8.0, 12.0, 0.01),
        ("688001", "2026-03-02", 10.0, 8.0, 12.0, 0.01),
        ("920001", "2026-03-02", 10.43, 7.31, 13.55, 0.01),
        ("510300", "2026-03-02", 4.005, 3.605, 4.406, 0.001),
    ] {
        for real in [false, true] {
            let stopped = |side, open| {
                rules(symbol).opens_at_limit(side, &day(date, open), previous, real.then_some(open))
            };
            let at = [stopped(Buy, up), stopped(Sell, down)];
            let others = [
                stopped(Buy, up - tick),
                stopped(Sell, down + tick),
                stopped(Sell, up),
                stopped(Buy, down),
            ];
            assert_eq!((at, others), ([true; 2], [false; 4]), "{symbol} {date}");
        }
    }
}

#[test]
fn some_days_and_securities_have_no_such_limit() {
    for (symbol, date, open) in [
        ("00700", "2026-03-02", 11.0),
        ("AAPL", "2026-03-02", 11.0),
        ("000300", "2026-03-02", 11.0),
        ("300001", "2020-08-24", 11.0),
        ("600000 ST样例", "2026-07-06", 10.5),
        // A new listing.
        ("600000", "2026-03-02", 13.0),
    ] {
        assert!(!rules(symbol).opens_at_limit(Buy, &day(date, open), 10.0, None), "{symbol}");
    }
}

#[test]
fn adjusted_prices_do_not_hide_a_limit() {
    let stock = rules("600000");
    // Really 3.24 and then 3.56, which is 9.88% up.
    let backward = day("2026-03-02", 3.56 * 7.3);
    assert!(stock.opens_at_limit(Buy, &backward, 3.24 * 7.3, Some(3.56)));
    assert!(!stock.opens_at_limit(Buy, &day("2026-03-02", 3.55 * 7.3), 3.24 * 7.3, Some(3.55)));
    // The same at 0.6 of the real prices and rounded, with no real close to go by.
    let forward = Bar { high: 2.14, ..day("2026-03-02", 2.14) };
    assert!(stock.opens_at_limit(Buy, &forward, 1.94, None));
}
