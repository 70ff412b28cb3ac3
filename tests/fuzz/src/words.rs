//! Symbols and cron expressions.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use xclaw_core::Cron;
use xclaw_finance::{Market, Spelling, Symbol};

use crate::Plain;

pub(crate) const SYMBOL: Plain = Plain {
    seeds: &["600519", "sz000001", "000905", "700", "hkHSI", "NYSE:BRK-B", "^GSPC", "ａａｐｌ.OQ"],
    check: symbol,
};

pub(crate) const CRON: Plain = Plain {
    seeds: &["30 15 * * 1-5", "*/7 2,14 1-31/2 jan-mar sun", "0 0 29 2 ?", "０ ９ ＊ ＊ ６-７"],
    check: cron,
};

/// A symbol is stored as its text, so each that any spelling gives must read back as itself.
fn symbol(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let meanings = [Market::Cn, Market::Hk].map(|market| match Spelling::read(&text, market) {
        Ok(Spelling::Exact(symbol) | Spelling::Letters(symbol)) => vec![symbol],
        Ok(Spelling::Shared { stock, index }) => vec![stock, index],
        Ok(Spelling::Short { hong_kong, shenzhen }) => vec![hong_kong, shenzhen],
        Ok(Spelling::Name) | Err(_) => Vec::new(),
    });
    for symbol in meanings.iter().flatten() {
        assert_eq!(symbol.to_string().parse::<Symbol>().as_ref(), Ok(symbol), "{text:?}");
    }
    !meanings[0].is_empty()
}

/// A rule reads back as itself, and fires at rising times that it owns to, across daylight saving.
fn cron(input: &[u8]) -> bool {
    let Ok(cron) = String::from_utf8_lossy(input).parse::<Cron>() else { return false };
    assert_eq!(cron.to_string().parse().as_ref(), Ok(&cron));
    for (values, range) in [
        (&cron.minutes, 0..=59),
        (&cron.hours, 0..=23),
        (&cron.days, 1..=31),
        (&cron.months, 1..=12),
        (&cron.weekdays, 0..=6),
    ] {
        assert!(!values.is_empty() && values.iter().all(|it| range.contains(it)), "{cron:?}");
    }
    let zone = TimeZone::get("America/New_York").unwrap();
    let start: Timestamp = "2026-03-08T06:58:00Z".parse().unwrap();
    let times: Vec<_> = cron.after(start, &zone).take(3).collect();
    assert!(times.len() == 3 && start < times[0] && times.is_sorted_by(|a, b| a < b), "{cron}");
    assert!(times.iter().all(|time| cron.fires_at(*time, &zone)), "{cron}");
    true
}
