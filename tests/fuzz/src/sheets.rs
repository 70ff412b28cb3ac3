//! Brokers' statements and saved bars.

use std::collections::{HashMap, HashSet};

use jiff::civil::date;
use rust_decimal::Decimal;
use xclaw_finance::Bar;
use xclaw_finance::ledger::{Event, Position};
use xclaw_sheets::statement;

use crate::Plain;

pub(crate) const STATEMENT: Plain = Plain {
    seeds: &[
        include_str!("../../../examples/synthetic_statement.csv"),
        include_str!("../seeds/statement/connect.csv"),
        include_str!("../seeds/statement/fills.csv"),
        include_str!("../seeds/statement/ibkr.csv"),
        include_str!("../seeds/statement/page.html"),
        include_str!("../seeds/statement/pasted.txt"),
    ],
    check: statement,
};

pub(crate) const BARS: Plain = Plain {
    seeds: &[
        "Date,Open,High,Low,Close,Adj Close,Volume\n\
         2025-03-03,10,11,9,10,5,1000\n2025-03-04,10,10,10,10,10,0\n2025-03-05,null,null,null,null,null,null\n",
        "日期,股票代码,开盘,收盘,最高,最低,成交量,成交额\n\
         20250304,600000,10,10.5,11,10,2万,2100万\n20250303,600000,10,10,10,10,100,100000\n",
        "600000 样例 日线 不复权\n日期\t开盘\t最高\t最低\t收盘\t成交量\t成交额\n\
         03/13/2025;10;11;9;10;100;1000\n数据来源:通达信\n",
        "date;open;high;low;close;volume\n13.03.2025;1.000,5;1.100,5;900,5;1.000,5;1,5M\n",
    ],
    check: bars,
};

/// No row counts twice, no two lines pass for one, and the ledger's sums survive what it admits.
fn statement(input: &[u8]) -> bool {
    let Ok(read) = statement::read(input) else { return false };
    assert!(read.lines.is_sorted_by_key(|line| line.entry.date));
    let fingerprints: HashSet<_> = read.lines.iter().map(|line| line.fingerprint).collect();
    assert_eq!(fingerprints.len(), read.lines.len());
    let booked: HashSet<_> = read.lines.iter().map(|line| line.row).collect();
    assert!(read.passed_over.values().flatten().all(|row| !booked.contains(row)));

    let mut positions = HashMap::<_, Position>::new();
    for entry in read.lines.iter().map(|line| &line.entry) {
        if entry.check(date(2026, 3, 2)).is_err() {
            continue;
        }
        if let Event::Buy(fill) | Event::Sell(fill) = entry.event {
            assert!(fill.price() > Some(Decimal::ZERO), "{entry:?}");
        }
        let held = positions.entry(&entry.asset).or_default();
        if held.apply(entry.date, &entry.event).is_ok() {
            assert!(held.shares() >= Decimal::ZERO, "{entry:?}");
            assert!(held.average_cost().is_none_or(|cost| cost >= Decimal::ZERO), "{entry:?}");
            let _ = (held.diluted_cost(), held.holding_cost(), held.total_profit(Decimal::TEN));
        }
    }
    read.faults.is_empty()
}

fn bars(input: &[u8]) -> bool {
    xclaw_sheets::read_bars(input).map(|saved| check_bars(&saved.bars)).is_ok()
}

/// Bars are in order, one to a date, with prices that are positive and agree with each other.
pub(crate) fn check_bars(bars: &[Bar]) {
    assert!(!bars.is_empty() && bars.is_sorted_by(|a, b| a.date < b.date));
    for bar in bars {
        assert_eq!(bar.check(), Ok(()), "{bar:?}");
        assert!(bar.amount.is_none_or(|amount| amount.is_finite() && amount >= 0.0), "{bar:?}");
        // A cast that overflowed.
        assert_ne!(bar.volume, Some(u64::MAX), "{bar:?}");
    }
}
