//! Text copied from a PDF, where an empty cell leaves no trace and a long name breaks its line.

use super::columns::{Columns, Field, is_header};
use crate::date::{self, Order};
use crate::number::{self, Mark};
use crate::table::Row;

/// Puts each row's words under their headings. The name is the one cell of unknown length, so the
/// cells before it are counted from the left and the figures after it from the right.
pub(super) fn aligned(columns: &Columns, rows: Vec<Row>) -> Vec<Row> {
    let width = columns.header.width();
    let (Some(&code_at), Some(&name_at)) =
        (columns.at(Field::Code).first(), columns.at(Field::Name).first())
    else {
        return rows;
    };
    if code_at + 1 != name_at {
        return rows;
    }
    let after_name = width - name_at - 1;
    let mut aligned = Vec::with_capacity(rows.len());
    let mut rows = rows.iter().peekable();
    while let Some(row) = rows.next() {
        let mut words = words(row);
        if !has_date(row) || words.len() < code_at {
            aligned.push(row.clone());
            continue;
        }
        let mut tail = String::new();
        while let Some(next) = rows.next_if(|next| {
            let is_cut = words.len() < code_at + after_name;
            !has_date(next)
                && !is_header(next)
                && (is_cut || tail.is_empty() && is_end_of_name(next))
        }) {
            if words.len() < code_at + after_name {
                words.extend(self::words(next));
            } else {
                tail = next.text();
            }
        }
        let figures_at = words.len().saturating_sub(after_name).max(code_at);
        let (code, name) = match &words[code_at..figures_at] {
            [code, name @ ..] if code.is_ascii() => (*code, name),
            name => ("", name),
        };
        // Figures among the name mean more cells than headings, which the reader reports.
        if name.len() > 1 && name.last().is_some_and(|word| word.contains('.') && is_figure(word)) {
            aligned.push(row.clone());
            continue;
        }
        let name = name.concat() + &tail;
        let (before, after) =
            (words[..code_at].iter().copied(), words[figures_at..].iter().copied());
        aligned.push(Row::new(row.number, before.chain([code, &name]).chain(after)));
    }
    aligned
}

fn words(row: &Row) -> Vec<&str> {
    row.cells().filter(|cell| !cell.is_empty()).collect()
}

fn has_date(row: &Row) -> bool {
    let is_date = |cell: &str| cell.len() >= 8 && date::read(cell, Order::Ymd).is_some();
    row.cells().any(is_date)
}

fn is_figure(word: &str) -> bool {
    number::read(word, Mark::Point).is_ok()
}

fn is_end_of_name(row: &Row) -> bool {
    let word = row.cell(0);
    row.width() == 1
        && word.chars().count() <= 8
        && !word.contains(['页', ':', '/'])
        && !is_figure(word)
}
