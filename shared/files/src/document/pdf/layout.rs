//! From lines to text and tables. A figure stays in its column when the cell before it is empty.

use super::lines::{self, Line, NEAR, Piece, Rule, Upright};
use super::page::Page;
use crate::document::Unreadable;
use crate::document::table::Table;

/// The most lines between two rules that are taken for one row without other signs.
const WRAPPED_LINES: usize = 3;

#[derive(PartialEq)]
enum Shape {
    Ruled,
    Spaced,
    Prose,
}

pub(super) fn text(page: Page) -> Result<String, Unreadable> {
    let Upright { lines, floors, askew } = lines::of(page);
    let mut out = String::new();
    for block in lines.chunk_by(is_one_block) {
        match block {
            [first, ..] if shape(first) == Shape::Ruled => {
                ruled(block, &floors)?.write(&mut out)?
            }
            [first, _, ..] if shape(first) == Shape::Spaced => spaced(block)?.write(&mut out)?,
            _ => {
                for line in block {
                    let pieces: Vec<_> = line.pieces.iter().map(|piece| &*piece.text).collect();
                    out.extend([&*pieces.join("  "), "\n"]);
                }
            }
        }
    }
    Ok(out + askew.trim())
}

/// Ruled lines with no wall in common are two tables.
fn is_one_block(upper: &Line, lower: &Line) -> bool {
    let is_shared = |wall: &f64| lower.walls.iter().any(|other| (wall - other).abs() < NEAR);
    shape(upper) == shape(lower)
        && (shape(upper) != Shape::Ruled || upper.walls.iter().any(is_shared))
}

fn shape(line: &Line) -> Shape {
    match (&line.walls[..], &line.pieces[..]) {
        ([_, _, _, ..], _) => Shape::Ruled,
        (_, [_, _, ..]) => Shape::Spaced,
        _ => Shape::Prose,
    }
}

fn ruled(lines: &[Line], floors: &[Rule]) -> Result<Table, Unreadable> {
    let mut walls: Vec<_> = lines.iter().flat_map(|line| line.walls.clone()).collect();
    walls.sort_by(f64::total_cmp);
    walls.dedup_by(|next, last| *next - *last < NEAR);
    let bands: Vec<_> = lines.chunk_by(|upper, lower| !is_parted(upper, lower, floors)).collect();
    let (mut table, mut row) = (Table::default(), 0);
    for band in &bands {
        // Some tables rule their columns and not their rows, and then a band is not one row.
        let is_one_row = bands.len() >= 3 && band.len() <= WRAPPED_LINES;
        row += 1;
        for line in *band {
            let cells = cells(line, &walls);
            let (mut taken, mut wraps) = (Vec::new(), is_one_row);
            for (column, text) in &cells {
                if let Some(start) = table.cell(row, *column) {
                    taken.push(*column);
                    wraps |= completes(start, text);
                }
            }
            row += usize::from(!wraps && matches!(taken[..], [..=1, _, ..]));
            for (column, text) in cells {
                match table.cell(row, column) {
                    Some(start) if completes(start, &text) => start.push_str(&text),
                    _ => table.add(row, column, &text)?,
                }
            }
        }
    }
    Ok(table)
}

fn is_parted(upper: &Line, lower: &Line, floors: &[Rule]) -> bool {
    let mut between = floors.iter().filter(|floor| (lower.y..upper.y).contains(&floor.at));
    between.any(|floor| {
        lower.pieces.iter().any(|it| (floor.from..=floor.to).contains(&it.left.midpoint(it.right)))
    })
}

/// Each with its column. A merged cell belongs to the first of its columns.
fn cells(line: &Line, walls: &[f64]) -> Vec<(usize, String)> {
    let column = |piece: &Piece| {
        let own = line.walls.iter().rfind(|wall| **wall < piece.left.midpoint(piece.right));
        own.map_or(0, |own| walls.partition_point(|wall| *wall < own + NEAR / 2.0))
    };
    let cell = |pieces: &[Piece]| {
        let texts: Vec<_> = pieces.iter().map(|piece| &*piece.text).collect();
        (column(&pieces[0]), texts.join(" "))
    };
    line.pieces.chunk_by(|a, b| column(a) == column(b)).map(cell).collect()
}

/// Whether `start` is a figure that a narrow cell broke off, as `1,234,5` is, and `rest` its end.
fn completes(start: &str, rest: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_amount = |text: &str| {
        let (whole, cents) = text.split_once('.').unwrap_or((text, "00"));
        let mut groups = whole.trim_start_matches('-').split(',');
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first))
            && groups.all(|group| group.len() == 3 && is_digits(group))
            && cents.len() == 2
            && is_digits(cents)
    };
    start.contains(',') && is_amount(&format!("{start}{rest}"))
}

/// The fullest lines show where the columns are, and the others' pieces go to the nearest.
fn spaced(lines: &[Line]) -> Result<Table, Unreadable> {
    let most = lines.iter().map(|line| line.pieces.len()).max().unwrap_or(0);
    let mut columns = vec![(f64::INFINITY, f64::NEG_INFINITY); most];
    for line in lines.iter().filter(|line| line.pieces.len() == most) {
        for ((left, right), piece) in columns.iter_mut().zip(&line.pieces) {
            (*left, *right) = (left.min(piece.left), right.max(piece.right));
        }
    }
    // Columns that run into each other mean that each of those lines lacks a different cell.
    let is_clean = columns.windows(2).all(|pair| pair[0].1 <= pair[1].0);
    if !is_clean {
        columns = overlapping(lines);
    }
    let mut table = Table::default();
    for (row, line) in lines.iter().enumerate() {
        for piece in &line.pieces {
            let overlap =
                |(left, right): &(f64, f64)| right.min(piece.right) - left.max(piece.left);
            let best = columns.iter().map(overlap).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            table.add(row, best.map_or(0, |(column, _)| column), &piece.text)?;
        }
    }
    Ok(table)
}

/// Columns as stretches that pieces share. Narrow pieces come first, so that a wide one joins none.
fn overlapping(lines: &[Line]) -> Vec<(f64, f64)> {
    let pieces = lines.iter().flat_map(|line| &line.pieces);
    let mut pieces: Vec<_> = pieces.map(|piece| (piece.left, piece.right)).collect();
    pieces.sort_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
    let mut columns = Vec::<(f64, f64)>::new();
    for (left, right) in pieces {
        let mut met = columns.iter_mut().filter(|column| column.0 < right && left < column.1);
        match (met.next(), met.next()) {
            (None, _) => columns.push((left, right)),
            (Some(only), None) => *only = (only.0.min(left), only.1.max(right)),
            (Some(_), Some(_)) => {}
        }
    }
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns
}

#[cfg(test)]
mod tests {
    use super::super::page::Glyph;
    use super::*;

    /// Draws three ruled columns from `top` down, with a level rule above each band.
    fn draw(page: &mut Page, (left, top): (f64, f64), bands: &[&[[&str; 3]]]) {
        let (walls, mut y) = ([0.0, 100.0, 200.0, 300.0].map(|x| x + left), top);
        for band in bands {
            page.rules.push(((left, y - 1.0), (walls[3], y - 1.0)));
            for line in *band {
                y -= 14.0;
                for (text, x) in line.iter().zip(walls) {
                    let (text, start) = ((*text).to_owned(), (x + 5.0, y));
                    page.glyphs.push(Glyph { text, start, width: 60.0, size: 10.0, angle: 0 });
                }
            }
        }
        page.rules.extend(walls.map(|x| ((x, top), (x, y))));
    }

    fn assert_reads(bands: &[&[[&str; 3]]], row: &str) {
        let mut page = Page::default();
        draw(&mut page, (0.0, 700.0), bands);
        let read = text(page).unwrap();
        assert!(read.contains(row), "{read}");
    }

    #[test]
    fn a_figure_that_wraps_in_its_cell_stays_in_one_row() {
        assert_reads(
            &[&[["归母净", "1,234,567,8", "-9,876,543."], ["利润", "90.12", "21"]]],
            "| 归母净<br>利润 | 1,234,567,890.12 | -9,876,543.21 |",
        );
        let loss = [["投资", "-", "5.00"], ["收益", "1,234.56", ""]];
        assert_reads(
            &[&[["项目", "本期", "上期"]], &loss, &[["合计", "1", "2"]]],
            "| 投资<br>收益 | -<br>1,234.56 | 5.00 |",
        );
    }

    #[test]
    fn rows_without_rules_stay_apart() {
        let rows = [["收入", "1,234", "1,234.50"], ["成本", "567", "12"]];
        assert_reads(&[&[["项目", "本期", "上期"]], &rows], "| 成本 | 567 | 12 |");
    }

    #[test]
    fn a_table_does_not_run_into_the_next() {
        let mut page = Page::default();
        draw(&mut page, (0.0, 700.0), &[&[["甲", "1", "2"]]]);
        draw(&mut page, (40.0, 600.0), &[&[["乙", "3", "4"]]]);
        assert!(text(page).unwrap().contains("|\n\n| 乙 | 3 | 4 |\n|---|"));
    }
}
