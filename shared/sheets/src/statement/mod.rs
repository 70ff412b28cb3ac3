//! Brokers' statements (交割单): from a file's bytes to ledger entries.

mod amounts;
mod asset;
mod balance;
mod cells;
mod columns;
mod effect;
mod fingerprint;
mod ibkr;
mod moment;
mod new_issue;
mod operation;
mod order;
mod pasted;
mod reader;
mod record;

use std::collections::BTreeMap;

use jiff::civil::Date;
use rust_decimal::Decimal;
use xclaw_finance::Currency;
use xclaw_finance::ledger::Entry;

use self::fingerprint::Fingerprints;
use self::record::{Effect, Findings};
use crate::SheetError;
use crate::table::Table;

/// What a file says. Every row that may be a transaction is in exactly one of its lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// In the order in which they happened.
    pub lines: Vec<Line>,
    pub cash: Vec<CashMovement>,
    /// The rows that were left out on purpose, under the reason in Chinese.
    pub passed_over: BTreeMap<&'static str, Vec<usize>>,
    /// The rows that could not be read, in the file's order. With any, nothing may be imported.
    pub faults: Vec<Fault>,
    /// What was assumed or looks doubtful, in Chinese.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    pub entry: Entry,
    pub name: Option<String>,
    pub row: usize,
    /// A hash of the entry and of how many equal ones precede it in the file.
    pub fingerprint: [u8; 16],
}

/// Money that came or went with no change to a holding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CashMovement {
    pub date: Date,
    pub currency: Currency,
    /// Negative for money that left the account.
    pub amount: Decimal,
    pub row: usize,
    pub fingerprint: [u8; 16],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub row: usize,
    /// The cause and what to do about it, in Chinese.
    pub why: String,
}

/// Reads a statement in any of the layouts of `docs/statements.md`. An error is about the file as a
/// whole; those about single rows are in [`Statement::faults`].
pub fn read(file: &[u8]) -> Result<Statement, SheetError> {
    if file.starts_with(b"%PDF") {
        return Err(SheetError::file(
            "这是 PDF 文件，无法直接导入。请改为导出 Excel 或 CSV；东方财富的对账单也可以全选、复制，粘贴成文本文件再导入",
        ));
    }
    let table = Table::read(file, &|row| columns::is_header(row) || ibkr::is_header(row))?;
    let table = table.ok_or_else(|| {
        SheetError::file("找不到交割单的表头：需要日期、证券代码、操作、成交数量、成交价格这几列")
    })?;
    let mut findings = Findings::default();
    if table.has_sequel {
        findings.warn("工作簿里不止一张交割单，只读取了第一张；其余的请各存为一个文件再导入。");
    }
    let may_be_cut = !matches!(file.last(), Some(b'\n' | b'\r' | 0));
    let records = reader::records(table, may_be_cut, &mut findings)?;
    if records.is_empty() && findings.faults.is_empty() {
        return Err(SheetError::file("文件里只有表头，没有任何记录"));
    }
    let mut records = order::by_day(records);
    balance::check(&records, &mut findings);
    new_issue::price_arrivals(&mut records, &mut findings);
    order::within_days(&mut records, &mut findings);

    let Findings { mut faults, warnings } = findings;
    faults.sort_by_key(|fault| fault.row);
    let mut statement = Statement { faults, warnings, ..Statement::default() };
    let mut fingerprints = Fingerprints::default();
    for record::Record { row, date, time, name, effect, .. } in records {
        match effect {
            Effect::Holding(asset, event) => {
                let entry = Entry { asset, date, time, event };
                let fingerprint = fingerprints.of_entry(&entry);
                statement.lines.push(Line { entry, name, row, fingerprint });
            }
            Effect::Cash(currency, amount) => {
                let fingerprint = fingerprints.of_cash(date, currency, amount);
                statement.cash.push(CashMovement { date, currency, amount, row, fingerprint });
            }
            Effect::PassedOver(why) => statement.passed_over.entry(why).or_default().push(row),
            // Those that are left have been reported.
            Effect::Payment(_) | Effect::Arrival { .. } => {}
        }
    }
    statement.passed_over.values_mut().for_each(|rows| rows.sort_unstable());
    Ok(statement)
}
