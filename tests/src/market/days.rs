//! Each security's synthetic daily history: every weekday since 2015, holidays included, ending in
//! the day that its quote shows.

use jiff::civil::{Date, Weekday, date};
use jiff::{Timestamp, ToSpan};

use super::securities::{Kind, Security};

/// Every stock goes ex a dividend of 2% of its present previous close.
pub const DIVIDEND_DAY: Date = date(2025, 6, 16);
/// One share of 300750, 00700 and AAPL becomes three.
pub const SPLIT_DAY: Date = date(2025, 9, 15);

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub date: Date,
    /// Open, close, high and low, as traded.
    pub prices: [f64; 4],
    pub shares: f64,
    pub amount: f64,
    /// What one of the day's shares has become since.
    pub split: f64,
    /// What has been paid since, on each of today's shares.
    pub paid: f64,
    /// Multiplies a price into its proportionally forward-adjusted one.
    pub factor: f64,
}

impl Row {
    /// Forward-adjusted by subtraction, as Tencent and Eastmoney do it.
    pub(super) fn less_dividends(&self) -> [f64; 4] {
        self.prices.map(|price| price / self.split - self.paid)
    }
}

pub(super) fn zone(it: &Security) -> &'static str {
    if it.exchange == "us" { "America/New_York" } else { "Asia/Shanghai" }
}

pub(super) fn rows(it: &Security, time: Timestamp) -> Vec<Row> {
    let opened = (time.in_tz(zone(it)).unwrap().datetime() - 570.minutes()).date();
    let last = if it.day().is_some() { opened } else { opened - 30.days() };
    let dates: Vec<_> = (date(2015, 1, 5).series(1.day()).take_while(|day| *day <= last))
        .filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
        .collect();
    let splits = ["300750", "00700", "AAPL"].contains(&it.code) && SPLIT_DAY <= last;
    let pays = it.kind == Kind::Stock && DIVIDEND_DAY <= last;
    let dividend = if pays { it.prev_close / 50.0 } else { 0.0 };
    // The close `ago` days back, with the dividend and the split taken out.
    let level = |ago: usize| match ago as f64 - 1.0 {
        ..0.0 => it.price,
        n => it.prev_close * (1.0 + 0.15 * (n / 17.0).sin() + 0.02 * (n / 2.0).sin()),
    };
    let ex = level(dates.iter().filter(|day| **day >= DIVIDEND_DAY).count());
    let tick = if it.prev_close < 5.0 { 1e3 } else { 1e2 };
    let row = |(ago, &date): (usize, &Date)| {
        let split = if splits && date < SPLIT_DAY { 3.0 } else { 1.0 };
        let paid = if date < DIVIDEND_DAY { dividend } else { 0.0 };
        let (open, close) = (level(ago + 1), level(ago));
        let wick = if ago == 0 { 0.0 } else { close / 200.0 };
        let prices = [open, close, open.max(close) + wick, open.min(close) - wick]
            .map(|price| ((price + paid) * split * tick).round() / tick);
        let shares = 2_500_000.0 + (ago % 7) as f64 * 100_000.0;
        let amount = (shares * (prices[0] + prices[1]) / 2.0).round();
        Row { date, prices, shares, amount, split, paid, factor: ex / (ex + paid) / split }
    };
    dates.iter().rev().enumerate().map(row).rev().collect()
}
