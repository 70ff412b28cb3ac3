use jiff::civil::date;

use super::*;

fn bars(closes: &[f64], reach: f64) -> Vec<Bar> {
    let bar = |&close: &f64| Bar {
        date: date(2026, 1, 5),
        open: close,
        high: close + reach,
        low: close - reach,
        close,
        volume: None,
        amount: None,
    };
    closes.iter().map(bar).collect()
}

#[test]
fn a_mean_waits_for_a_whole_period() {
    assert_eq!(ma(&[1.0, 2.0, 6.0, 4.0], 3), [None, None, Some(3.0), Some(4.0)]);
    assert_eq!(ma(&[1.0, 2.0], 0), [None, None]);
}

#[test]
fn macd_starts_at_the_first_close_and_doubles_its_bar() {
    // The slow line is 10, 12; so DIF is 0, 2 and DEA is 0, 1.
    assert_eq!(macd(&[10.0, 14.0, 14.0], 1, 3, 3)[2], Some(Macd { dif: 1.0, dea: 1.0, bar: 0.0 }));
    assert_eq!(macd(&[10.0, 10.0, 14.0], 1, 3, 3)[2], Some(Macd { dif: 2.0, dea: 1.0, bar: 2.0 }));
}

#[test]
fn rsi_starts_at_the_first_change() {
    // Gains 3, 0 smooth to 1.5, and moves 3, 1 to 2.
    assert_eq!(rsi(&[10.0, 13.0, 12.0], 2), [None, None, Some(75.0)]);
}

#[test]
fn bands_use_the_sample_deviation() {
    let bands = Boll { upper: 16.0, mid: 12.0, lower: 8.0 };
    assert_eq!(boll(&[10.0, 12.0, 14.0], 3, 2.0), [None, None, Some(bands)]);
}

#[test]
fn kdj_starts_at_the_first_rsv() {
    let mut closes = vec![10.0; 9];
    closes.push(13.0);
    // RSV is 50, then 80.
    let values = kdj(&bars(&closes, 1.0));
    assert_eq!(values[7..9], [None, Some(Kdj { k: 50.0, d: 50.0, j: 50.0 })]);
    let Kdj { k, d, j } = values[9].unwrap();
    assert_eq!(format!("{k:.3} {d:.3} {j:.3}"), "60.000 53.333 73.333");
}

#[test]
fn a_price_that_never_moves_has_no_rsi_or_kdj() {
    let closes = [7.0; 30];
    assert_eq!(rsi(&closes, 6), [None; 30]);
    assert_eq!(kdj(&bars(&closes, 0.0)), [None; 30]);
}
