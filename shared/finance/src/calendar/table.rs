//! Reads `holidays.txt`.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use jiff::civil::Date;

use crate::Market;

pub(super) struct Year {
    pub provisional: bool,
    pub breaks: Vec<RangeInclusive<Date>>,
    pub half_days: Vec<Date>,
}

static YEARS: LazyLock<HashMap<(Market, i16), Year>> =
    LazyLock::new(|| include_str!("holidays.txt").lines().filter_map(read).collect());

pub(super) fn year(market: Market, date: Date) -> Option<&'static Year> {
    YEARS.get(&(market, date.year()))
}

fn read(line: &str) -> Option<((Market, i16), Year)> {
    let (line, half_days) = line.split_once('|').unwrap_or((line, ""));
    let mut words = line.split_whitespace();
    let market = match words.next()? {
        "CN" => Market::Cn,
        "HK" => Market::Hk,
        "US" => Market::Us,
        _ => return None,
    };
    let label = words.next()?;
    let year = label.trim_end_matches('?');
    let day = |text: &str| format!("{year}{text}").parse::<Date>().ok();
    let span = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(day(first)?..=day(last)?)
    };
    let dates = Year {
        provisional: label != year,
        breaks: words.map(span).collect::<Option<_>>()?,
        half_days: half_days.split_whitespace().map(day).collect::<Option<_>>()?,
    };
    Some(((market, year.parse().ok()?), dates))
}
