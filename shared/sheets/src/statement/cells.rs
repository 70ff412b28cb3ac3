//! One row's cells, by what they hold. An error is the text of a fault.

use rust_decimal::Decimal;
use xclaw_core::text::abridge;
use xclaw_finance::Currency;

use super::columns::{Columns, Field, simplified};
use crate::number::{self, Mark};
use crate::table::Row;

/// Far above any real figure, and low enough that a product of two cannot overflow, even when it is
/// then scaled by a bond's lot or an exchange rate.
const LARGEST: i64 = 10_000_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub row: &'a Row,
    /// The row whose order this one continues with another fill.
    pub order: Option<&'a Row>,
    pub columns: &'a Columns,
    pub mark: Mark,
}

impl<'a> Cells<'a> {
    /// The filled cells of a field with their columns, the most trusted first.
    pub(super) fn filled(&self, field: Field) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        use Field::*;
        let row = self.row;
        let order =
            self.order.filter(|_| matches!(field, Operation | Code | Name | Market | Currency));
        let cell = move |&at: &usize| match (row.cell(at), order) {
            ("", Some(order)) => (at, order.cell(at)),
            (cell, _) => (at, cell),
        };
        self.columns
            .at(field)
            .iter()
            .map(cell)
            .filter(|(_, cell)| !matches!(*cell, "" | "-" | "--" | "---"))
    }

    pub(super) fn text(&self, field: Field) -> &'a str {
        self.filled(field).next().map_or("", |(_, cell)| cell)
    }

    pub(super) fn numbers(
        &self,
        field: Field,
    ) -> impl Iterator<Item = Result<Decimal, String>> + use<'a> {
        let cells = *self;
        self.filled(field).filter_map(move |(at, cell)| match number::read(cell, cells.mark) {
            Ok(Some(number)) if number.abs() > LARGEST.into() => {
                Some(Err(cells.fault(at, "大得不合理")))
            }
            // The digits past these are the noise of binary floats, as in 1.9019999999999999.
            Ok(Some(number)) if number.scale() > 6 => {
                Some(Ok(number.round_sf(14).unwrap_or(number).round_dp(10).normalize()))
            }
            Ok(number) => number.map(Ok),
            Err(_) => Some(Err(cells.fault(at, "不是数字"))),
        })
    }

    pub(super) fn number(&self, field: Field) -> Result<Option<Decimal>, String> {
        self.numbers(field).next().transpose()
    }

    /// Statements write zero for a figure that does not apply.
    pub(super) fn nonzero(&self, field: Field) -> Result<Option<Decimal>, String> {
        Ok(self.number(field)?.filter(|number| !number.is_zero()))
    }

    /// `Err` holds a currency that the ledger does not keep.
    pub(super) fn currency(&self) -> Result<Option<Currency>, &'a str> {
        let cell = self.text(Field::Currency);
        match simplified(cell).to_uppercase().as_str() {
            "" => Ok(None),
            "人民币" | "CNY" | "RMB" | "CNH" | "离岸人民币" => Ok(Some(Currency::Cny)),
            "港币" | "港元" | "HKD" => Ok(Some(Currency::Hkd)),
            "美元" | "美金" | "USD" => Ok(Some(Currency::Usd)),
            _ => Err(cell),
        }
    }

    pub(super) fn name(&self) -> Option<String> {
        Some(self.text(Field::Name)).filter(|name| !name.is_empty()).map(shown)
    }

    pub(super) fn fault(&self, at: usize, why: &str) -> String {
        let heading = shown(self.columns.header.cell(at));
        format!("“{heading}”是“{}”，{why}", shown(self.row.cell(at)))
    }

    /// Quotes the field's cell, if it has one that is filled.
    pub(super) fn fault_in(&self, field: Field, why: &str) -> String {
        self.filled(field).next().map_or_else(|| why.into(), |(at, _)| self.fault(at, why))
    }
}

/// A cell as it may be shown. One that slipped into the wrong column can be an account number.
pub(super) fn shown(cell: &str) -> String {
    let cell = abridge(cell, 40);
    let is_date = |run: &str| run.len() == 8 && run.starts_with("20") && run == cell;
    let pieces = cell.split_inclusive(|c: char| !c.is_ascii_digit()).flat_map(|piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let run = piece.strip_suffix(rest).unwrap_or_default();
        [if run.len() > 6 && !is_date(run) { "***" } else { run }, rest]
    });
    pieces.collect()
}
