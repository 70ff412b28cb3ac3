//! From lines to text and tables. A figure stays in its column when the cell before it is empty.

use super::lines::{self, Line, NEAR, Piece, Rule, Upright};
use super::page::Page;
use crate::document::Unreadable;
use crate::document::table::Table;

#[derive(PartialEq)]
enum Shape {
    Ruled,
    Spaced,
    Prose,
}

pub(super) fn text(page: Page) -> Result<String, Unreadable> {
    let Upright { lines, floors, askew } = lines::of(page);
    let mut out = String::new();
    for block in lines.chunk_by(|a, b| shape(a) == shape(b)) {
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
    let (mut table, mut row, mut above) = (Table::default(), 0, f64::INFINITY);
    for line in lines {
        // A merged cell belongs to the first of its columns.
        let column = |piece: &Piece| {
            let own = line.walls.iter().rfind(|wall| **wall < piece.left.midpoint(piece.right));
            own.map_or(0, |own| walls.partition_point(|wall| *wall < own + NEAR / 2.0))
        };
        let is_above = |floor: &Rule, piece: &Piece| {
            (line.y..above).contains(&floor.at)
                && (floor.from..=floor.to).contains(&piece.left.midpoint(piece.right))
        };
        let parted = floors.iter().any(|floor| line.pieces.iter().any(|it| is_above(floor, it)));
        let cells: Vec<_> = line.pieces.chunk_by(|a, b| column(a) == column(b)).collect();
        // Some tables rule their columns and not their rows.
        let columns = cells.iter().map(|cell| column(&cell[0]));
        let taken: Vec<_> = columns.filter(|column| table.has(row, *column)).collect();
        row += usize::from(parted || matches!(taken[..], [..=1, _, ..]));
        for cell in cells {
            let texts: Vec<_> = cell.iter().map(|piece| &*piece.text).collect();
            table.add(row, column(&cell[0]), &texts.join(" "))?;
        }
        above = line.y;
    }
    Ok(table)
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
