//! Files as programs and people save them.

#![allow(clippy::unwrap_used)]

mod bars;
mod layouts;
mod refusals;
mod variants;

use xclaw_finance::ledger::{Asset, Event};
use xclaw_sheets::statement::{self, Statement};

/// A statement that has no faults.
#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Statement {
    let statement = statement::read(file.as_ref()).unwrap();
    assert_eq!(statement.faults, []);
    statement
}

/// Each line as `month-day code event figures`.
fn told(statement: &Statement) -> Vec<String> {
    let lines = statement.lines.iter().map(|line| {
        let (kind, figures) = match line.entry.event {
            Event::Buy(fill) => ("buy", vec![fill.shares, fill.gross, fill.fee]),
            Event::Sell(fill) => ("sell", vec![fill.shares, fill.gross, fill.fee]),
            Event::Opening(fill) => ("opening", vec![fill.shares, fill.gross]),
            Event::TransferOut { shares } => ("out", vec![shares]),
            Event::Dividend { amount } => ("dividend", vec![amount]),
            Event::DividendTax { amount } => ("tax", vec![amount]),
            Event::Bonus { shares } => ("bonus", vec![shares]),
            Event::Merge { shares } => ("merge", vec![shares]),
            Event::Split { from, to } => ("split", vec![from, to]),
        };
        let asset = match &line.entry.asset {
            Asset::Listed(symbol) => symbol.to_string(),
            Asset::Unlisted { code, .. } => format!("unlisted:{code}"),
        };
        let figures: Vec<_> = figures.iter().map(|figure| figure.normalize().to_string()).collect();
        format!("{} {asset} {kind} {}", line.entry.date.strftime("%m-%d"), figures.join(" "))
    });
    lines.collect()
}
