use jiff::ToSpan;
use jiff::civil::date;
use proptest::prelude::{ProptestConfig, any, prop, prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;
use rust_decimal::dec;

use super::*;
use crate::rules::Side::{Buy, Sell};

/// Buys after the first close that rises, and sells after the first that falls.
const FOLLOW: Strategy = Strategy::SmaCross { fast_period: 1, slow_period: 2 };

const STRATEGIES: [Strategy; 5] = [
    Strategy::SmaCross { fast_period: 2, slow_period: 5 },
    Strategy::Rsi { rsi_period: 3, rsi_oversold: 35.0, rsi_overbought: 65.0 },
    Strategy::Macd { fast_period: 2, slow_period: 5, signal_period: 3 },
    Strategy::Bollinger { boll_period: 5, boll_width: 1.0 },
    Strategy::Breakout { entry_period: 3, exit_period: 2 },
];

fn day(at: usize) -> Date {
    date(2025, 1, 1) + (at as i64).days()
}

/// From each day's open and close.
fn bars(days: &[(f64, f64)]) -> Vec<Bar> {
    let bar = |(at, &(open, close)): (usize, &(f64, f64))| {
        let (high, low) = (open.max(close), open.min(close));
        Bar { date: day(at), open, high, low, close, volume: Some(1000), amount: None }
    };
    days.iter().enumerate().map(bar).collect()
}

fn series(bars: &[Bar]) -> Series {
    Series::new(bars.iter().map(|bar| (*bar, None)))
}

fn terms(symbol: &str, initial_cash: f64) -> Terms {
    let rules = Rules::of(&symbol.parse().unwrap(), None);
    Terms { rules, initial_cash, commission: Some(Commission::usual(rules.market())), start: None }
}

/// The day, side and size of each fill.
fn fills(report: &Report) -> Vec<(i8, Side, u64)> {
    report.fills.iter().map(|fill| (fill.date.day(), fill.side, fill.shares)).collect()
}

fn misses(report: &Report) -> Vec<(i8, Obstacle)> {
    report.misses.iter().map(|miss| (miss.date.day(), miss.reason)).collect()
}

/// A buy signal on the 3rd at a close of 10, and then `days`.
fn after_a_signal(days: &[(f64, f64)]) -> Vec<Bar> {
    bars(&[&[(9.9, 9.9), (9.9, 9.8), (9.8, 10.0)], days].concat())
}

#[test]
fn a_round_trip_matches_the_sums_done_by_hand() {
    let bars = after_a_signal(&[(10.0, 10.8), (10.8, 10.6), (10.5, 10.4)]);
    let report = run(&series(&bars), FOLLOW, &terms("600000", 100_000.0)).unwrap();
    // 10,000 shares would leave nothing for the fees.
    assert_eq!(fills(&report), [(4, Buy, 9900), (6, Sell, 9900)]);
    // 24.75 + 0.99 on 99,000, and 25.99 + 51.98 + 1.04 on 103,950.
    let fees: Vec<_> = report.fills.iter().map(|fill| fill.fees.total()).collect();
    assert_eq!(fees, [dec!(25.74), dec!(79.01)]);
    let it = report.performance;
    let figures =
        [it.final_equity, it.total_return_pct, it.buy_hold_return_pct, it.max_drawdown_pct];
    // The peak is 974.26 + 9,900 × 10.8.
    assert_eq!(figures.map(|it| format!("{it:.2}")), ["104845.25", "4.85", "5.05", "2.83"]);
    assert_eq!((it.win_rate_pct, it.fees, it.annual_return_pct), (Some(100.0), dec!(104.75), None));
}

#[test]
fn without_costs_every_other_rule_still_holds() {
    let free = Terms { commission: None, ..terms("600000", 112_000.0) };
    let report =
        run(&series(&after_a_signal(&[(11.0, 11.0), (11.2, 11.3)])), FOLLOW, &free).unwrap();
    assert_eq!((fills(&report), report.performance.fees), (vec![(5, Buy, 10_000)], dec!(0)));
}

#[test]
fn a_buy_at_limit_up_waits_and_the_opposite_signal_withdraws_it() {
    let terms = terms("600000", 100_000.0);
    let waits = after_a_signal(&[(11.0, 11.0), (12.1, 12.1), (12.5, 12.6)]);
    let report = run(&series(&waits), FOLLOW, &terms).unwrap();
    assert_eq!(misses(&report), [(4, Obstacle::PriceLimit), (5, Obstacle::PriceLimit)]);
    assert_eq!((fills(&report), report.fills[0].signal_date), (vec![(6, Buy, 7900)], day(2)));

    let withdrawn = after_a_signal(&[(11.0, 9.9), (9.9, 9.8)]);
    let report = run(&series(&withdrawn), FOLLOW, &terms).unwrap();
    assert_eq!((fills(&report), report.pending), (vec![], None));
}

#[test]
fn a_sale_waits_out_limit_down_and_a_suspension() {
    let mut bars =
        after_a_signal(&[(10.1, 10.2), (10.2, 10.0), (9.0, 9.0), (9.0, 9.0), (8.5, 8.4)]);
    bars[6].volume = Some(0);
    let report = run(&series(&bars), FOLLOW, &terms("600000", 10_000.0)).unwrap();
    assert_eq!(misses(&report), [(6, Obstacle::PriceLimit), (7, Obstacle::Suspended)]);
    assert_eq!(fills(&report), [(4, Buy, 900), (8, Sell, 900)]);
}

#[test]
fn an_open_position_is_valued_at_the_last_close_and_is_no_win() {
    let free = Terms { commission: None, ..terms("AAPL", 1000.0) };
    let bars = after_a_signal(&[(10.0, 13.0), (13.0, 12.0)]);
    let report = run(&series(&bars), FOLLOW, &free).unwrap();
    assert_eq!((report.shares, report.pending), (100, Some((Sell, day(4)))));
    assert_eq!((report.performance.final_equity, report.performance.win_rate_pct), (1200.0, None));
}

#[test]
fn a_gain_that_the_fees_eat_is_no_win() {
    let bars = after_a_signal(&[(10.0, 10.2), (10.2, 10.1), (10.01, 10.0)]);
    let report = run(&series(&bars), FOLLOW, &terms("600000", 2000.0)).unwrap();
    assert_eq!(report.performance.win_rate_pct, Some(0.0));
}

#[test]
fn too_little_cash_for_a_lot_is_recorded_with_its_cost() {
    let bars = series(&after_a_signal(&[(10.0, 10.2)]));
    let report = run(&bars, FOLLOW, &terms("600000", 1005.0)).unwrap();
    assert_eq!(misses(&report), [(4, Obstacle::Cash { cost: 1005.01 })]);
    assert_eq!(fills(&run(&bars, FOLLOW, &terms("600000", 1005.01)).unwrap()), [(4, Buy, 100)]);
    assert_eq!(fills(&run(&bars, FOLLOW, &terms("688001", 2500.0)).unwrap()), [(4, Buy, 249)]);
}

/// `real` bars, adjusted by each day's factor.
fn adjusted(real: &[Bar], factors: &[f64]) -> Series {
    Series::new(real.iter().zip(factors).map(|(bar, factor)| {
        let [open, high, low, close] =
            [bar.open, bar.high, bar.low, bar.close].map(|it| it * factor);
        (Bar { open, high, low, close, ..*bar }, Some(bar.close))
    }))
}

#[test]
fn a_later_dividend_changes_no_earlier_trade() {
    let real = after_a_signal(&[(10.0, 10.8), (10.8, 10.6), (10.5, 10.4)]);
    for cash in [900.0, 100_000.0] {
        let [before, after] = [1.0, 0.549]
            .map(|it| run(&adjusted(&real, &[it; 6]), FOLLOW, &terms("600000", cash)).unwrap());
        assert_eq!(fills(&after).len(), if cash < 1000.0 { 0 } else { 2 });
        assert_eq!((after.fills, after.misses), (before.fills, before.misses));
        assert_eq!(after.performance.final_equity, before.performance.final_equity);
    }
}

#[test]
fn a_holding_keeps_its_value_across_a_split_and_a_dividend() {
    let free = Terms { commission: None, ..terms("600000", 1000.0) };
    // Two for one on the 5th, and 0.2 a share on the 6th.
    let real = after_a_signal(&[(10.0, 10.4), (5.2, 5.3), (5.1, 5.2)]);
    let paid = 5.1 / 5.3;
    let factors = [paid / 2.0, paid / 2.0, paid / 2.0, paid / 2.0, paid, 1.0];
    let report = run(&adjusted(&real, &factors), FOLLOW, &free).unwrap();
    assert_eq!((fills(&report), report.fills[0].price), (vec![(4, Buy, 100)], 10.0));
    // The dividend of 40 buys 7 shares at 5.1 and leaves 4.3.
    let equity = Vec::from_iter(report.curve[3..].iter().map(|it| format!("{:.2}", it.equity)));
    assert_eq!(equity, ["1040.00", "1060.00", "1080.70"]);
    assert_eq!((report.shares, report.last_close), (207, 5.2));
}

#[test]
fn a_day_on_which_the_price_moved_is_no_suspension() {
    let mut bars = after_a_signal(&[(10.0, 10.8), (10.8, 10.6), (10.5, 10.4)]);
    bars[..5].iter_mut().for_each(|bar| bar.volume = Some(0));
    let report = run(&series(&bars), FOLLOW, &terms("600000", 1e5)).unwrap();
    assert_eq!((report.set_aside, report.curve.len()), (1, 5));
}

#[test]
fn a_trend_that_began_in_the_warm_up_is_no_cross() {
    let bars = after_a_signal(&[(10.0, 10.2), (10.2, 10.4), (10.4, 10.6)]);
    let terms = Terms { start: Some(day(3)), ..terms("600000", 100_000.0) };
    let report = run(&series(&bars), FOLLOW, &terms).unwrap();
    assert_eq!((fills(&report), report.warm_up, report.curve.len()), (vec![], 3, 3));
    assert_eq!((report.performance.total_return_pct, report.performance.sharpe), (0.0, None));
}

#[test]
fn a_flat_price_gives_no_signal() {
    let flat = series(&bars(&[(10.1, 10.1); 300]));
    for strategy in STRATEGIES {
        assert_eq!(run(&flat, strategy, &terms("AAPL", 1e6)).unwrap().fills, [], "{strategy:?}");
    }
}

#[test]
fn the_annual_return_and_sharpe_match_the_sums_done_by_hand() {
    let mut bars = after_a_signal(&[(10.0, 11.0), (11.0, 12.1)]);
    bars[4].date = day(1461);
    let free = Terms { commission: None, ..terms("AAPL", 1000.0) };
    let it = run(&series(&bars), FOLLOW, &free).unwrap().performance;
    // 21% in four years. The daily returns are 0, 0, 10% and 10%, so their mean is their deviation.
    let figures = [it.annual_return_pct, it.sharpe].map(|it| format!("{:.3}", it.unwrap()));
    assert_eq!(figures, ["4.881", "15.875"]);
}

/// Each day's gap at the open and its move from there, in per cent, and whether it is suspended.
type Steps = Vec<(i8, i8, bool)>;

fn steps(days: std::ops::Range<usize>) -> impl proptest::strategy::Strategy<Value = Steps> {
    prop::collection::vec((-10..=10i8, -4..=4i8, prop::bool::weighted(0.05)), days)
}

fn walk(steps: &Steps) -> Vec<Bar> {
    let moved =
        |price: f64, percent| (price * (100.0 + f64::from(percent))).round().max(1.0) / 100.0;
    let mut close = 20.0;
    let days = steps.iter().map(|&(gap, rise, _)| {
        let open = moved(close, gap);
        close = moved(open, rise);
        (open, close)
    });
    let mut bars = bars(&days.collect::<Vec<_>>());
    for (bar, _) in bars.iter_mut().zip(steps).filter(|(_, step)| step.2) {
        (bar.open, bar.high, bar.low, bar.volume) = (bar.close, bar.close, bar.close, Some(0));
    }
    bars
}

const SYMBOLS: [&str; 5] = ["600000", "688001", "920001", "00700", "AAPL"];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn later_bars_never_change_earlier_trades(
        steps in steps(60..120),
        cut in 20..60usize,
        strategy in prop::sample::select(&STRATEGIES),
        symbol in prop::sample::select(&SYMBOLS),
    ) {
        let (bars, terms) = (walk(&steps), terms(symbol, 1e5));
        let whole = run(&series(&bars), strategy, &terms).unwrap();
        let part = run(&series(&bars[..cut]), strategy, &terms).unwrap();
        let earlier: Vec<_> = whole.fills.into_iter().filter(|fill| fill.date < day(cut)).collect();
        prop_assert_eq!(earlier, part.fills);
        prop_assert!(whole.curve.starts_with(&part.curve));
    }

    #[test]
    fn cash_and_holdings_reconcile_on_every_day(
        steps in steps(20..120),
        cash in 1000..3_000_000u32,
        strategy in prop::sample::select(&STRATEGIES),
        symbol in prop::sample::select(&SYMBOLS),
    ) {
        let (bars, terms) = (walk(&steps), terms(symbol, cash.into()));
        let report = run(&series(&bars), strategy, &terms).unwrap();
        let (lot, mut cash, mut shares) = (terms.rules.lot(), terms.initial_cash, 0);
        let traded = bars.iter().filter(|bar| bar.volume != Some(0));
        let mut fills = report.fills.iter().peekable();
        for (bar, point) in traded.zip(&report.curve) {
            if let Some(fill) = fills.next_if(|fill| fill.date == bar.date) {
                prop_assert!(fill.price == bar.open && fill.signal_date < fill.date);
                let amount = fill.shares as f64 * fill.price;
                if fill.side == Buy {
                    prop_assert_eq!((shares, (fill.shares - lot.least) % lot.step), (0, 0));
                    let more = Account::new(&terms).cost(bar.date, bar.open, fill.shares + lot.step);
                    prop_assert!(more > cash, "one more lot was affordable");
                    (cash, shares) = (cash - amount, fill.shares);
                } else {
                    prop_assert_eq!(fill.shares, shares);
                    (cash, shares) = (cash + amount, 0);
                }
                cash -= fill.fees.total().as_f64();
                prop_assert!(fill.cash >= 0.0 && (fill.cash - cash).abs() < 1e-4);
            }
            prop_assert!((point.equity - cash - shares as f64 * bar.close).abs() < 1e-4);
        }
        prop_assert_eq!((fills.next(), report.shares), (None, shares));
    }

    #[test]
    fn a_sweep_chooses_without_seeing_the_part_that_it_reports(
        steps in steps(140..141),
        other in any::<[i8; 42]>(),
        strategy in prop::sample::select(&STRATEGIES),
    ) {
        let steps: Steps = steps.into_iter().map(|(gap, rise, _)| (gap, rise, false)).collect();
        let mut changed = steps.clone();
        for (step, gap) in changed[98..].iter_mut().zip(other) {
            step.0 = gap % 10;
        }
        let terms = terms("AAPL", 1e6);
        let [a, b] = [&steps, &changed].map(|it| sweep(&series(&walk(it)), strategy, &terms).unwrap());
        prop_assert_eq!((a.later.strategy, a.earlier), (b.later.strategy, b.earlier));
        prop_assert_eq!((a.earlier.end, a.later.performance.start), (day(97), day(98)));
        let own = run(&series(&walk(&steps)[..98]), strategy, &terms).unwrap();
        let beaten = a.earlier.total_return_pct >= own.performance.total_return_pct;
        prop_assert!(beaten || own.fills.is_empty());
    }
}
