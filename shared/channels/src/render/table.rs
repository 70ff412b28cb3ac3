//! A table, as a table or as one readable line for each row.

use std::rc::Rc;

use pulldown_cmark::Alignment;

use super::document::{Document, Glyph, Kind, Layout, Role, glyphs};
use super::{Dialect, Markup, mentions, write};

/// In characters. A longer head is written once, and not into every line.
const LONGEST_REPEATED_HEAD: usize = 200;

type Cell = Vec<Glyph>;

#[derive(Default)]
pub(super) struct Table {
    pub alignments: Vec<Alignment>,
    /// The head comes first.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(super) fn add_cell(&mut self, mut cell: Cell) {
        for glyph in cell.iter_mut().filter(|glyph| matches!(glyph.c, '\n' | '\r')) {
            glyph.c = ' ';
        }
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
        }
    }

    pub(super) fn extend_cell(&mut self, text: &str) {
        let last = self.rows.last_mut().and_then(|row| row.last_mut());
        if let Some(cell) = last.filter(|_| !text.is_empty()) {
            cell.extend(glyphs(&format!(" | {text}"), Role::Text));
        }
    }

    pub(super) fn add_to(self, document: &mut Document, dialect: &Dialect) {
        let (kind, lines) = match self.as_table(dialect) {
            Some((head, rows)) => (Kind::Row(head), rows),
            None => (Kind::Prose, self.as_lines(dialect.markup)),
        };
        for (n, line) in lines.into_iter().enumerate() {
            let layout = Layout { kind: kind.clone(), starts_paragraph: n == 0, ..<_>::default() };
            document.push(line, layout);
        }
    }

    /// The written head and the rows, if the dialect has tables and each row fits under the head.
    fn as_table(&self, dialect: &Dialect) -> Option<(Rc<str>, Vec<Vec<Glyph>>)> {
        let Markup::Full { tables: 1.. } = dialect.markup else { return None };
        let bar = |text| glyphs(text, Role::Verbatim);
        let mut rows = self.rows.iter().map(|cells| {
            let inner = cells.iter().flat_map(|cell| bar(" ").chain(cell.clone()).chain(bar(" |")));
            let mut row: Vec<_> = bar("|").chain(inner).collect();
            mentions::defuse(&mut row);
            row
        });
        let rule = self.alignments.iter().map(|alignment| match alignment {
            Alignment::None | Alignment::Left => "---|",
            Alignment::Center => ":-:|",
            Alignment::Right => "--:|",
        });
        let names = write::inline(&rows.next()?, dialect.markup);
        let head = format!("{names}\n|{}\n", rule.collect::<String>());
        let rows: Vec<_> = rows.collect();
        let fits = |row: &Vec<Glyph>| {
            (dialect.size)(&(head.clone() + &write::inline(row, dialect.markup))) <= dialect.limit
        };
        (!rows.is_empty() && rows.iter().all(fits)).then(|| (head.into(), rows))
    }

    fn as_lines(&self, markup: Markup) -> Vec<Vec<Glyph>> {
        let Some((head, body)) = self.rows.split_first() else { return Vec::new() };
        let labels =
            !body.is_empty() && head.iter().map(Vec::len).sum::<usize>() <= LONGEST_REPEATED_HEAD;
        let line = |row: &Vec<Cell>| {
            let mut line: Vec<_> = glyphs(markup.bullet(), Role::Verbatim).collect();
            for (n, (name, cell)) in head.iter().zip(row).enumerate() {
                line.extend(glyphs(if n == 0 { "" } else { "；" }, Role::Text));
                if labels && !name.is_empty() {
                    line.extend(name.iter().cloned().chain(glyphs("：", Role::Text)));
                }
                line.extend(cell.iter().cloned());
                line.extend(glyphs(if cell.is_empty() { "—" } else { "" }, Role::Text));
            }
            line
        };
        if labels { body } else { &self.rows }.iter().map(line).collect()
    }
}
