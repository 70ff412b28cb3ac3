//! A table, from cells at any positions to Markdown.

use std::collections::{BTreeMap, BTreeSet};

use super::{Unreadable, bounded};

/// Rows and columns with nothing in them are left out.
#[derive(Default)]
pub(super) struct Table {
    cells: BTreeMap<(usize, usize), String>,
    bytes: usize,
}

impl Table {
    /// Adds `text` to a cell, on a line of its own.
    pub(super) fn add(&mut self, row: usize, column: usize, text: &str) -> Result<(), Unreadable> {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            // A workbook can repeat one long text in any number of cells.
            self.bytes += line.len();
            bounded(self.bytes)?;
            let cell = self.cells.entry((row, column)).or_default();
            if !cell.is_empty() {
                cell.push_str("<br>");
            }
            cell.push_str(&line.replace('|', "\\|"));
        }
        Ok(())
    }

    pub(super) fn cell(&mut self, row: usize, column: usize) -> Option<&mut String> {
        self.cells.get_mut(&(row, column))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Writes it between blank lines.
    pub(super) fn write(&self, out: &mut String) -> Result<(), Unreadable> {
        let (rows, columns): (BTreeSet<_>, BTreeSet<_>) = self.cells.keys().copied().unzip();
        if !out.ends_with("\n\n") {
            out.push('\n');
        }
        for (index, row) in rows.iter().enumerate() {
            for column in &columns {
                out.extend([
                    "| ",
                    self.cells.get(&(*row, *column)).map_or("", String::as_str),
                    " ",
                ]);
            }
            out.push_str("|\n");
            if index == 0 {
                out.extend([&*"|---".repeat(columns.len()), "|\n"]);
            }
            bounded(out.len())?;
        }
        out.push('\n');
        Ok(())
    }
}
