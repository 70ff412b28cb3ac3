//! The arithmetic, against values worked by hand.

use jiff::ToSpan;
use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use xclaw_finance::Bar;

use crate::dossier::Flags;
use crate::dossier::prices::weeks;
use crate::dossier::risk::Risk;
use crate::dossier::score::Score;
use crate::dossier::trend::{Direction, Trend};

/// One for each calendar day from a Monday, each reaching 1 above and below its close.
fn bars(closes: impl IntoIterator<Item = f64>) -> Vec<Bar> {
    let bar = |(date, close): (_, f64)| {
        let (high, low) = (close + 1.0, close - 1.0);
        Bar { date, open: close, high, low, close, volume: Some(100), amount: None }
    };
    date(2024, 12, 30).series(1.day()).zip(closes).map(bar).collect()
}

fn near(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() - expected).abs() < 1e-3, "{found:?} is not {expected}");
}

#[test]
fn a_steady_rise_is_measured_and_scored_part_by_part() {
    let mut rise = bars((101..=130).map(f64::from));
    rise[29].volume = Some(150);
    let trend = Trend::of(&rise, false).unwrap();
    assert_eq!((trend.direction, trend.alignment), (Direction::Up, Direction::Up));
    assert_eq!((trend.ma5, trend.ma10, trend.ma20, trend.ma60), (128.0, 125.5, 120.5, None));
    assert_eq!((trend.low_20, trend.high_20, trend.volume_ratio), (110.0, 131.0, Some(1.5)));
    near(Some(trend.bias_pct), 1.5625);
    near(Some(trend.ma20_slope_pct), 4.329);
    near(Some(trend.change_20_pct), 18.182);
    let score = Score::of(&trend).unwrap();
    assert_eq!(score.parts.map(|part| part.points.unwrap()), [30, 20, 15, 15, 0, 10]);
    assert_eq!(score.total, 90);
    // Part of a day's volume says nothing, which leaves 80 of 90.
    assert_eq!(Score::of(&Trend::of(&rise, true).unwrap()).unwrap().total, 89);
    assert_eq!(Trend::of(&rise[..24], false), None);
}

#[test]
fn a_price_that_never_moves_has_no_direction() {
    let trend = Trend::of(&bars([10.1; 300]), false).unwrap();
    assert_eq!((trend.direction, trend.alignment), (Direction::Sideways, Direction::Sideways));
}

#[test]
fn falls_and_swings_are_measured() {
    let risk = Risk::of(&bars([100.0, 120.0, 90.0, 108.0]));
    near(risk.max_drawdown_pct, 25.0);
    near(risk.drawdown_pct, 10.0);
    near(risk.worst_day_pct, 25.0);
    assert_eq!((risk.volatility_20_pct, risk.atr14), (None, None));
    // Ten returns each of +25% and -20%: 22.5 × √(20 ÷ 19 × 252).
    let risk = Risk::of(&bars([100.0, 125.0].into_iter().cycle().take(21)));
    near(risk.volatility_20_pct, 366.455);
    near(risk.atr14, 26.0);
}

#[test]
fn a_week_that_spans_new_year_is_one_bar() {
    let weeks = weeks(&bars((11..=18).map(f64::from)));
    let shape = |bar: &Bar| (bar.open, bar.high, bar.low, bar.close, bar.volume.unwrap());
    let shapes: Vec<_> = weeks.iter().map(shape).collect();
    assert_eq!(shapes, [(11.0, 18.0, 10.0, 17.0, 700), (18.0, 19.0, 17.0, 18.0, 100)]);
}

#[test]
fn only_a_standing_threat_to_the_shares_listing_is_grave() {
    for (titles, expected) in [
        (&["关于股票可能被终止上市的风险提示", "第二次终止上市风险提示"][..], (1, 0)),
        (&["关于撤销退市风险警示的公告", "关于可能被终止上市的提示"], (0, 0)),
        (&["关于申请撤销退市风险警示的公告", "关于可能被终止上市的提示"], (1, 0)),
        (&["关于可转债终止上市的公告", "关于股份解除冻结的公告"], (0, 0)),
        (&["关于公司股票及可转换公司债券可能被终止上市的风险提示公告"], (1, 0)),
        (&["关于A股及H股可能被终止上市的提示"], (1, 0)),
        (&["关于H股股票终止上市的公告"], (0, 0)),
        (&["关于收到立案告知书的公告", "股东减持计划"], (0, 2)),
    ] {
        let mut flags = Flags::default();
        flags.read_notices(titles.iter().map(|title| (date(2026, 1, 5), *title)));
        assert_eq!((flags.grave.len(), flags.others.len()), expected, "{titles:?}");
    }
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(72),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_drawdown_is_the_worst_pair_and_no_part_passes_its_most(
        closes in prop::collection::vec(2.0..500.0f64, 26..70),
    ) {
        let pairs = (0..closes.len()).flat_map(|late| (0..=late).map(move |early| (early, late)));
        let worst = pairs.map(|(a, b)| 100.0 - 100.0 * closes[b] / closes[a]).fold(0.0, f64::max);
        let bars = bars(closes);
        near(Risk::of(&bars).max_drawdown_pct, worst);
        let score = Score::of(&Trend::of(&bars, false).unwrap()).unwrap();
        prop_assert!(score.parts.iter().all(|part| part.points <= Some(part.most)));
        prop_assert_eq!(score.total, score.parts.iter().filter_map(|it| it.points).sum::<u32>());
    }
}
