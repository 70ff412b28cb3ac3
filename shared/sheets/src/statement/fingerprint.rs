//! Recognising a row in another export. Fingerprints are stored: what is hashed must never change.
//!
//! A row's number differs between exports and its 成交编号 is not unique, so neither takes part.

use std::collections::HashMap;

use jiff::civil::Date;
use rust_decimal::Decimal;
use sha2::{Digest, Sha256};
use xclaw_finance::Currency;
use xclaw_finance::ledger::{Asset, Entry, Event};

/// Counts equal rows, so that two identical fills differ and each is known again.
#[derive(Default)]
pub(super) struct Fingerprints(HashMap<[u8; 16], u32>);

impl Fingerprints {
    pub(super) fn of_entry(&mut self, entry: &Entry) -> [u8; 16] {
        let none = Decimal::ZERO;
        let (kind, figures) = match entry.event {
            Event::Buy(fill) => ("buy", [fill.shares, fill.gross, fill.fee]),
            Event::Sell(fill) => ("sell", [fill.shares, fill.gross, fill.fee]),
            Event::Opening(fill) => ("opening", [fill.shares, fill.gross, fill.fee]),
            Event::TransferOut { shares } => ("transfer_out", [shares, none, none]),
            Event::Dividend { amount } => ("dividend", [none, amount, none]),
            Event::DividendTax { amount } => ("dividend_tax", [none, amount, none]),
            Event::Bonus { shares } => ("bonus", [shares, none, none]),
            Event::Merge { shares } => ("merge", [shares, none, none]),
            Event::Split { from, to } => ("split", [from, to, none]),
        };
        let [shares, sum, fee] = figures.map(|figure| figure.normalize());
        let asset = match &entry.asset {
            Asset::Listed(symbol) => symbol.to_string(),
            Asset::Unlisted { code, currency } => format!("{code}/{currency}"),
        };
        let time = entry.time.map(|time| time.to_string()).unwrap_or_default();
        self.next(&format!("{} {time} {asset} {kind} {shares} {sum} {fee}", entry.date))
    }

    pub(super) fn of_cash(&mut self, date: Date, currency: Currency, amount: Decimal) -> [u8; 16] {
        self.next(&format!("{date} cash {currency} {}", amount.normalize()))
    }

    fn next(&mut self, content: &str) -> [u8; 16] {
        let first = hash(content);
        let count = self.0.entry(first).or_default();
        *count += 1;
        if *count == 1 { first } else { hash(&format!("{content} #{count}")) }
    }
}

fn hash(text: &str) -> [u8; 16] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|at| digest[at])
}
