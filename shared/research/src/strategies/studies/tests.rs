use jiff::civil::{Weekday, date};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Status::{NearTrigger, RiskOff, Triggered, Watch};
use super::*;
use crate::strategies::library::Library;
use crate::strategies::regime::Regime;
use crate::strategies::survey::describe;

/// Weekdays from 2024-01-01, each reaching 0.1 either side of its close.
fn bars(closes: impl IntoIterator<Item = f64>) -> Vec<Bar> {
    let days = date(2024, 1, 1).series(jiff::Span::new().days(1));
    let days = days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday));
    let bar = |(date, close): (Date, f64)| {
        let (high, low) = (close + 0.1, close - 0.1);
        Bar { date, open: close, high, low, close, volume: Some(1000), amount: None }
    };
    days.zip(closes).map(bar).collect()
}

/// 70 days at `start`, then straight lines: so many days to such a price.
pub(crate) fn path(start: f64, legs: &[(u32, f64)]) -> Vec<Bar> {
    let mut closes = vec![start; 70];
    for &(days, to) in legs {
        let from = *closes.last().unwrap();
        closes.extend((1..=days).map(|day| from + (to - from) * f64::from(day) / f64::from(days)));
    }
    bars(closes)
}

/// The status, the stop and target, and the evidence.
fn study(study: Study, bars: &[Bar], other: &[Bar]) -> (Status, String, String) {
    let tape = Tape::new(bars).unwrap();
    let reading = study.read(tape, other, 5.0);
    let exits = reading.exits.map(|(stop, target)| format!("{stop:.2} {target:.2}"));
    let text = describe(Some(study), Some((tape, &reading)), Some("指数".into())).unwrap();
    (reading.status, exits.unwrap_or_default(), text)
}

#[track_caller]
fn assert_reads(read: (Status, String, String), status: Status, exits: &str, words: &str) {
    assert_eq!((read.0, read.1.as_str()), (status, exits), "{}", read.2);
    assert!(read.2.contains(words), "{}", read.2);
}

fn prices(swings: &[Swing]) -> String {
    swings.iter().map(|swing| format!("{:.1}", swing.price)).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_regime_follows_the_means_and_the_close() {
    let regime = |legs| Regime::of(Tape::new(&path(10.0, legs)).unwrap()).0;
    assert_eq!(regime(&[]), Regime::Range);
    assert_eq!(regime(&[(60, 16.0)]), Regime::Up);
    assert_eq!(regime(&[(60, 7.0)]), Regime::Down);
    assert_eq!(regime(&[(60, 16.0), (3, 12.0)]), Regime::Turn);
}

#[test]
fn a_trend_is_followed_and_not_chased() {
    let trend = |legs| study(Study::Trend, &path(10.0, legs), &[]);
    // MA20 is 15.05 and the true range 0.2.
    assert_reads(trend(&[(60, 16.0)]), Triggered, "14.85 18.30", "15.80、15.55、15.05、13.05");
    assert_reads(trend(&[(60, 16.0), (1, 17.5)]), NearTrigger, "", "MA5 +8.2%");
    assert_reads(trend(&[(60, 7.0)]), RiskOff, "", "");
}

#[test]
fn a_fall_is_bought_only_once_it_has_stopped() {
    let reversion = |legs| study(Study::Reversion, &path(10.0, legs), &[]);
    assert_reads(reversion(&[(2, 9.0)]), NearTrigger, "", "RSI14 0.00");
    // The true ranges add up to 11 × 0.2 + 0.6 + 0.6 + 0.7, and the 20 closes to 198.1.
    let (status, exits, _) = reversion(&[(2, 9.0), (1, 9.62)]);
    assert_eq!((status, exits.as_str()), (Triggered, "8.75 9.91"));
}

#[test]
fn a_breakout_needs_volume() {
    let mut days = path(10.0, &[(1, 10.15)]);
    assert_reads(study(Study::Breakout, &days, &[]), NearTrigger, "", "9.90 至 10.10");
    days[70].volume = Some(1500);
    assert_reads(study(Study::Breakout, &days, &[]), Triggered, "9.90 10.30", "1.50");
    days[60].volume = None;
    assert_reads(study(Study::Breakout, &days, &[]), NearTrigger, "", "未知");
    assert_reads(study(Study::Breakout, &path(10.0, &[(1, 9.8)]), &[]), RiskOff, "", "");
}

#[test]
fn a_box_has_edges_that_were_each_touched_twice() {
    let ending = |last| {
        let legs = [(10, 12.0), (10, 10.0), (10, 12.0), (10, 10.0), (10, 12.0), last];
        study(Study::Box, &path(10.0, &legs), &[])
    };
    let edges = "下沿 9.90（触及 3 次），上沿 12.10（触及 3 次）";
    assert_reads(ending((9, 10.2)), Triggered, "9.75 11.66", edges);
    assert_reads(ending((5, 11.0)), Watch, "", "50%");
    assert_reads(ending((1, 9.5)), RiskOff, "", "-18%");
    assert_reads(study(Study::Box, &path(12.0, &[(50, 10.0)]), &[]), Watch, "", "不构成箱体");
}

#[test]
fn strength_is_measured_against_the_index_on_the_same_dates() {
    let (own, index) = (path(10.0, &[(60, 13.0)]), path(100.0, &[(60, 110.0), (9, 500.0)]));
    let words = "60 日收益 +30.0%，相对指数 +20.0 个百分点";
    assert_reads(study(Study::Momentum, &own, &index), Triggered, "12.60 13.80", words);
    assert_reads(study(Study::Momentum, &own, &index[..129]), NearTrigger, "", "缺少指数");
    let leader = path(10.0, &[(1, 11.0), (10, 12.0)]);
    let read = study(Study::Leader, &leader, &path(100.0, &[(11, 102.0)]));
    assert_reads(read, Triggered, "11.55 12.90", "+18.0 个百分点，其中 1 天");
    assert_reads(
        study(Study::Event, &leader[..72], &[]),
        NearTrigger,
        "",
        "2024-04-08 涨跌 +10.0%",
    );
}

#[test]
fn a_pair_is_measured_in_deviations_of_its_earlier_spread() {
    let peer = |day: u32| 10.0 * (0.05 * f64::from(day % 4)).exp();
    let pair = |last: f64| {
        let spread = |day: u32| if day == 80 { last } else { [0.01, -0.01][day as usize % 2] };
        let own = bars((0..=80).map(|day| 2.0 * peer(day) * spread(day).exp()));
        study(Study::Pair, &own, &bars((0..99).map(peer)))
    };
    // The deviation is 0.01 × √(60 ÷ 59).
    assert_reads(pair(-0.025), Triggered, "", "-2.5%，z 值 -2.48");
    assert_reads(pair(0.025), RiskOff, "", "z 值 2.48");
    assert_reads(pair(-0.05), RiskOff, "", "z 值 -4.96");
    let same = bars((0..99).map(peer));
    assert_reads(study(Study::Pair, &same, &same), Watch, "", "无法计算");
}

#[test]
fn strokes_make_a_pivot_and_a_pullback_above_it_is_a_third_buy() {
    let legs = [(6, 16.0), (6, 12.0), (6, 15.0), (6, 13.0), (6, 19.0), (6, 17.0), (2, 17.4)];
    let days = path(10.0, &legs);
    let ends = chanlun::strokes(&days);
    assert_eq!(prices(&ends), "16.1 11.9 15.1 12.9 19.1 16.9");
    assert_reads(study(Study::Chanlun, &days, &[]), Triggered, "16.90 18.40", "12.90 至 15.10");
    // A bottom is not one until the day after it.
    assert_reads(study(Study::Chanlun, &days[..106], &[]), Watch, "", "买卖点：无");
    let mirrored = path(20.0, &legs.map(|(days, to)| (days, 30.0 - to)));
    assert_reads(study(Study::Chanlun, &mirrored, &[]), RiskOff, "", "三卖");
}

#[test]
fn a_stroke_needs_five_candles_after_inclusion() {
    let mut days = path(10.0, &[(6, 16.0), (4, 14.0), (6, 18.0), (1, 17.0)]);
    assert_eq!(prices(&chanlun::strokes(&days)), "16.1 13.9 18.1");
    days[76].low = 14.8;
    assert_eq!(prices(&chanlun::strokes(&days)), "18.1");
}

#[test]
fn a_weaker_fall_to_a_new_low_is_a_divergence() {
    let legs = [(6, 32.0), (6, 29.0), (6, 31.5), (6, 22.0), (6, 24.0), (8, 21.5), (2, 21.9)];
    let read = study(Study::Chanlun, &path(30.0, &legs), &[]);
    assert_reads(read, Triggered, "21.40 22.90", "底背驰");
}

#[test]
fn waves_are_counted_on_confirmed_turns() {
    let waves = |legs| study(Study::Waves, &path(12.0, legs), &[]);
    let second = [(20, 10.0), (20, 14.0), (10, 12.0), (5, 13.0)];
    assert_reads(waves(&second), Triggered, "11.90 16.10", "0.52");
    assert_reads(waves(&second[..3]), Watch, "", "顶 14.10。");
    let five =
        |four| [(20, 10.0), (20, 14.0), (10, 12.0), (30, 19.0), (20, four), (30, 21.0), (9, 19.0)];
    let (sound, overlapping) = (five(16.0), five(13.5));
    assert_reads(waves(&sound), RiskOff, "", "五段构成");
    assert_reads(waves(&overlapping), Watch, "", "五段不构成");
}

#[test]
fn a_price_that_never_moves_gives_no_signal() {
    let days = path(10.1, &[]);
    for strategy in Library::built_in().strategies {
        assert_reads(study(strategy.study().unwrap(), &days, &days), Watch, "", "ATR14 0.200");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn later_bars_change_no_settled_turn_and_no_comparison(
        legs in prop::collection::vec((1..12u32, 8.0..14.0f64), 8..20),
        cut in 0.0..1.0f64,
    ) {
        let all = path(10.0, &legs);
        let known = &all[..70 + ((all.len() - 70) as f64 * cut) as usize];
        prop_assert!(waves::zigzag(&all, 0.08).starts_with(&waves::zigzag(known, 0.08)));
        let mut strokes = chanlun::strokes(known);
        prop_assert!(strokes.windows(2).all(|it| it[0].top != it[1].top && it[1].exceeds(&it[0])));
        strokes.pop();
        prop_assert!(chanlun::strokes(&all).starts_with(&strokes));

        let index = bars(all.iter().map(|bar| bar.close.sqrt()));
        for kind in Library::built_in().strategies.iter().filter_map(|it| it.study()) {
            let read = study(kind, known, &index);
            prop_assert!(!read.2.contains("NaN") && !read.2.contains("inf"), "{}", read.2);
            prop_assert_eq!(read, study(kind, known, &index[..known.len()]));
        }
    }
}
