//! What the pictures show, read from their pixels. The bars are synthetic unless a test says not.
#![allow(clippy::unwrap_used)]

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use resvg::tiny_skia::Pixmap;
use xclaw_charts::{
    Candlesticks, Caption, ChartError, EquityCurve, EquityPoint, HeatMap, Mark, Picture,
};
use xclaw_finance::{Adjust, Bar, Currency, Period};

const RED: [u8; 3] = [0xd9, 0x2b, 0x2b];
const GREEN: [u8; 3] = [0x12, 0x92, 0x5a];
const INK: [u8; 3] = [0x1f, 0x24, 0x30];
const GREY: [u8; 3] = [0x66, 0x70, 0x85];
const BLUE: [u8; 3] = [0x1d, 0x63, 0xd8];
const WHITE: [u8; 3] = [0xff; 3];
const ACROSS: Range<u32> = 0..1080;
const UPPER_PANEL: Range<u32> = 170..670;
const LOWER_PANEL: Range<u32> = 720..853;

struct Pixels(Pixmap);

impl Pixels {
    fn of(picture: &Picture) -> Self {
        Self(Pixmap::decode_png(&picture.png).unwrap())
    }

    fn count(&self, colour: [u8; 3], xs: Range<u32>, ys: Range<u32>) -> usize {
        let pixels = ys.flat_map(|y| xs.clone().map(move |x| self.0.pixel(x, y).unwrap()));
        pixels.filter(|pixel| [pixel.red(), pixel.green(), pixel.blue()] == colour).count()
    }
}

fn labels(picture: &Picture) -> Vec<&str> {
    picture.svg.split("aria-label=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

#[track_caller]
fn assert_says(picture: &Picture, expected: &[&str]) {
    let labels = labels(picture);
    assert!(expected.iter().all(|label| labels.contains(label)), "{labels:?}");
}

fn caption() -> Caption {
    Caption {
        symbol: "600000".parse().ok(),
        title: "样例银行 日K线".into(),
        currency: Currency::Cny,
        adjust: Some(Adjust::Forward),
        source: "tencent".into(),
        stale: false,
    }
}

fn day(n: usize) -> Date {
    date(2026, 1, 1) + (n as i64).days()
}

/// From each day's open and close.
fn chart(days: impl IntoIterator<Item = (f64, f64)>) -> Candlesticks {
    let bar = |(n, (open, close)): (usize, (f64, f64))| Bar {
        date: day(n),
        open,
        high: open.max(close),
        low: open.min(close),
        close,
        volume: Some(2_500_000),
        amount: None,
    };
    let bars = days.into_iter().enumerate().map(bar).collect();
    Candlesticks { caption: caption(), period: Period::Daily, bars, warm_up: 0 }
}

fn curve(worth: &[(f64, f64)], trades: Vec<Mark>) -> EquityCurve {
    let point = |(n, &(strategy, buy_hold))| EquityPoint { date: day(n), strategy, buy_hold };
    let points = worth.iter().enumerate().map(point).collect();
    EquityCurve { caption: caption(), strategy: "rsi".into(), initial_cash: 100.0, points, trades }
}

#[test]
fn an_up_day_is_red_and_a_down_day_green_in_price_and_volume() {
    let pixels = Pixels::of(&chart([(10.0, 11.0), (11.0, 10.0)]).draw().unwrap());
    for panel in [UPPER_PANEL, LOWER_PANEL] {
        let seen = |colour, xs| pixels.count(colour, xs, panel.clone()) > 1000;
        assert_eq!([seen(RED, 0..500), seen(GREEN, 0..500)], [true, false]);
        assert_eq!([seen(RED, 500..1080), seen(GREEN, 500..1080)], [false, true]);
    }
}

#[test]
fn a_day_locked_at_limit_up_is_red() {
    let picture = Candlesticks { warm_up: 1, ..chart([(10.0, 10.0), (11.0, 11.0)]) }.draw();
    assert!(Pixels::of(&picture.unwrap()).count(RED, ACROSS, UPPER_PANEL) > 20);
}

#[test]
fn the_caption_is_drawn_without_any_font() {
    let picture = chart([(10.0, 11.0)]).draw().unwrap();
    let footer = "CNY, forward-adjusted | source: tencent | as of 2026-01-01";
    assert_says(&picture, &["600000.SH daily", footer, "Close 11.00", "2.5M", "2026-01-01"]);
    assert!(!picture.svg.contains("<text") && !picture.svg.contains("font"));
    let pixels = Pixels::of(&picture);
    assert!(pixels.count(INK, ACROSS, 20..70) > 1000);
    assert!(pixels.count(GREY, ACROSS, 910..950) > 1000);
    // The heading's letters are 25 pixels apart. Empty boxes would all have as much ink.
    let ink = |letter: u32| pixels.count(INK, 24 + letter * 25..49 + letter * 25, 20..70);
    assert!(ink(0) > 3 * ink(6) && ink(6) > 0, "a 6 has {} and a dot {}", ink(0), ink(6));
}

#[test]
fn chinese_is_kept_for_the_title_and_never_drawn_as_boxes() {
    let draw = |source: &str| {
        let caption = Caption { source: source.into(), ..caption() };
        Candlesticks { caption, ..chart([(10.0, 11.0)]) }.draw().unwrap()
    };
    assert!(draw("file").svg.contains("<title>样例银行 日K线</title>"));
    assert_eq!(draw("本地file"), draw("file"));
    assert_ne!(draw("fill").png, draw("file").png);
}

#[test]
fn markup_in_a_name_or_a_source_stays_text() {
    let text = "</title><script>\"&\u{0}\u{ffff}";
    let caption = Caption { title: text.into(), source: text.into(), ..caption() };
    let svg = Candlesticks { caption, ..chart([(10.0, 11.0)]) }.draw().unwrap().svg;
    assert!(svg.contains("<title>&lt;/title&gt;&lt;script&gt;&quot;&amp;</title>"));
    assert!(!svg.contains("<script"));
}

#[test]
fn averages_use_the_bars_before_the_window_and_are_left_out_without_enough() {
    let rising = chart((1..=20).map(|n| (10.0 + f64::from(n), 10.0 + f64::from(n))));
    let picture = Candlesticks { warm_up: 17, ..rising }.draw().unwrap();
    assert_says(&picture, &["MA5 28.00", "MA10 25.50", "MA20 20.50", "2026-01-18"]);
    assert!(!labels(&picture).iter().any(|it| it.starts_with("MA60") || *it == "2026-01-01"));
    assert!(Pixels::of(&picture).count(BLUE, 0..300, UPPER_PANEL) > 50);
}

#[test]
fn flat_and_tiny_prices_get_an_axis_that_tells_them_apart() {
    assert_says(&chart([(5.0, 5.0); 3]).draw().unwrap(), &["4.99", "5.00", "5.01"]);
    let tiny = chart([(0.00012, 0.00015)]).draw().unwrap();
    assert_says(&tiny, &["Close 0.000150", "0.000120", "0.000125"]);
}

#[test]
fn unknown_volume_is_said_to_be_unknown() {
    let mut chart = chart([(10.0, 11.0)]);
    chart.bars[0].volume = None;
    let picture = chart.draw().unwrap();
    assert_says(&picture, &["Volume not available"]);
    assert_eq!(Pixels::of(&picture).count(RED, ACROSS, LOWER_PANEL), 0);
}

#[test]
fn thousands_of_bars_are_merged_into_candles_that_keep_their_colour() {
    let picture = chart((1..=4000).map(|n| (f64::from(n), f64::from(n + 1)))).draw().unwrap();
    assert_says(&picture, &["600000.SH daily, 16 days a candle", "40.0M", "Close 4001.00"]);
    assert!(Pixels::of(&picture).count(RED, ACROSS, LOWER_PANEL) > 10_000);
    let averages: Vec<_> = labels(&picture).into_iter().filter(|it| it.starts_with("MA")).collect();
    assert_eq!(averages, ["MA60 3971.50"]);
    assert!(picture.svg.len() < 150_000);
}

#[test]
fn nothing_and_nonsense_are_refused() {
    assert_eq!(chart([]).draw(), Err(ChartError::Empty));
    assert_eq!(Candlesticks { warm_up: 2, ..chart([(1.0, 1.0)]) }.draw(), Err(ChartError::Empty));
    assert_eq!(chart([(1.0, f64::NAN)]).draw(), Err(ChartError::BadValue));
    assert_eq!(curve(&[], vec![]).draw(), Err(ChartError::Empty));
    assert_eq!(curve(&[(1.0, f64::INFINITY)], vec![]).draw(), Err(ChartError::BadValue));
}

#[test]
fn an_equity_curve_shows_both_returns_the_trades_and_the_drawdown() {
    let worth = [(100.0, 100.0), (120.0, 104.0), (90.0, 98.0), (110.0, 95.0)];
    let picture = curve(&worth, vec![Mark::Buy(day(0)), Mark::Sell(day(3))]).draw().unwrap();
    assert_says(&picture, &["Strategy +10.00%", "Buy and hold -5.00%", "Drawdown (max 25.00%)"]);
    let pixels = Pixels::of(&picture);
    let seen = |colour, xs| pixels.count(colour, xs, UPPER_PANEL) > 100;
    assert_eq!([seen(RED, 0..500), seen(GREEN, 0..500)], [true, false]);
    assert_eq!([seen(RED, 500..1080), seen(GREEN, 500..1080)], [false, true]);
    let under_water = |xs| pixels.count([0xbf, 0xe5, 0xd2], xs, LOWER_PANEL);
    assert!(under_water(0..370) == 0 && under_water(370..1080) > 10_000);
}

#[test]
fn a_loss_on_the_only_day_is_a_drawdown_from_the_cash() {
    let picture = curve(&[(97.0, 100.0)], vec![Mark::Buy(day(9))]).draw().unwrap();
    assert_says(&picture, &["Drawdown (max 3.00%)"]);
    assert!(Pixels::of(&picture).count(BLUE, ACROSS, UPPER_PANEL) > 10);
}

#[test]
fn a_heat_map_is_red_for_together_green_for_opposite_and_blank_for_unknown() {
    let rows = [("AAPL", [Some(1.0), Some(-1.0)]), ("00700", [Some(-1.0), None])];
    let map = HeatMap {
        title: "相关性".into(),
        sample: "40 daily returns".into(),
        rows: rows.map(|(symbol, row)| (symbol.parse().unwrap(), row.into())).into(),
        source: "yahoo".into(),
        as_of: day(0),
    };
    let picture = map.draw().unwrap();
    assert_says(&picture, &["AAPL.US", " 2 00700.HK", "1.00", "-1.00", "n/a", "40 daily returns"]);
    let pixels = Pixels::of(&picture);
    assert!(pixels.count(RED, 0..630, 0..540) > 100_000);
    assert!(pixels.count(GREEN, 640..1080, 0..540) > 100_000);
    assert_eq!(pixels.count(RED, ACROSS, 540..960), 0);
}

proptest! {
    #![proptest_config(Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn prices_of_any_size_stay_inside_the_picture(
        power in -5..7i32,
        days in prop::collection::vec((1.0..9.0, 1.0..9.0), 1..90),
    ) {
        let size = 10f64.powi(power);
        let days = days.into_iter().map(|(open, close): (f64, f64)| (open * size, close * size));
        let picture = chart(days).draw().unwrap();
        prop_assert!(!picture.svg.contains("NaN") && !picture.svg.contains("inf"));
        let pixels = Pixels::of(&picture);
        for edge in [0..20, 1060..1080] {
            prop_assert_eq!(pixels.count(WHITE, edge, 0..960), 20 * 960);
        }
    }
}
