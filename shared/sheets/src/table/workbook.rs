//! Excel workbooks.

use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, Reader, Xls, Xlsx};
use zip::ZipArchive;

use super::{
    IsHeader, MOST_COLUMNS, MOST_TITLE_ROWS, Row, Table, UNPACKED_BYTES, too_large_unpacked,
};
use crate::SheetError;

pub(super) fn xlsx(bytes: &[u8], is_header: IsHeader) -> Result<Option<Table>, SheetError> {
    guarded(|| {
        check_unpacked_size(bytes)?;
        let mut found = None;
        let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        for name in book.sheet_names() {
            // A chart sheet has no cells.
            let Ok(mut reader) = book.worksheet_cells_reader(&name) else { continue };
            let cells = std::iter::from_fn(|| reader.next_cell().transpose()).map(|cell| {
                let cell = cell.map_err(damaged)?;
                let (row, column) = cell.get_position();
                Ok((row as usize, column as usize, text(&cell.get_value().clone().into())))
            });
            look_in(rows(cells), is_header, &mut found)?;
        }
        Ok(found)
    })
}

pub(super) fn xls(bytes: &[u8], is_header: IsHeader) -> Result<Option<Table>, SheetError> {
    guarded(|| {
        let mut found = None;
        for (_, sheet) in Xls::new(Cursor::new(bytes)).map_err(damaged)?.worksheets() {
            let top = sheet.start().map_or(0, |(row, _)| row as usize);
            let cells =
                sheet.used_cells().map(|(row, column, value)| Ok((top + row, column, text(value))));
            look_in(rows(cells), is_header, &mut found)?;
        }
        Ok(found)
    })
}

fn look_in(
    sheet: impl Iterator<Item = Result<Row, SheetError>>,
    is_header: IsHeader,
    found: &mut Option<Table>,
) -> Result<(), SheetError> {
    match found {
        None => *found = Table::among(sheet, is_header)?,
        Some(table) => {
            let mut top = sheet.map_while(Result::ok).take(MOST_TITLE_ROWS);
            table.has_sequel |= top.any(|row| is_header(&row));
        }
    }
    Ok(())
}

/// Unpacks and counts, because the sizes that an archive declares can be false.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), SheetError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut left = UNPACKED_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = match part.size() {
            declared if declared > left => declared,
            _ => io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(damaged)?,
        };
        left = left.checked_sub(size).ok_or_else(too_large_unpacked)?;
    }
    Ok(())
}

/// The library indexes by what the file claims, and so can panic on a damaged one.
fn guarded(
    read: impl FnOnce() -> Result<Option<Table>, SheetError>,
) -> Result<Option<Table>, SheetError> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(damaged(())))
}

fn damaged<E>(_: E) -> SheetError {
    SheetError::file("工作簿已损坏或加了密码，请另存为 CSV 或不加密的 .xlsx")
}

fn rows(
    cells: impl Iterator<Item = Result<(usize, usize, String), SheetError>>,
) -> impl Iterator<Item = Result<Row, SheetError>> {
    let mut cells = cells.peekable();
    std::iter::from_fn(move || {
        let row = match cells.peek()? {
            Ok((row, ..)) => *row,
            Err(_) => return cells.next()?.err().map(Err),
        };
        let mut values = Vec::new();
        while let Some(Ok((_, column, value))) =
            cells.next_if(|cell| matches!(cell, Ok((at, ..)) if *at == row))
        {
            if column < MOST_COLUMNS {
                values.resize(values.len().max(column + 1), String::new());
                values[column] = value;
            }
        }
        Some(Ok(Row::new(row + 1, values)))
    })
}

fn text(value: &Data) -> String {
    match value {
        // Excel shows 15 digits, and the rest is noise such as 1.9019999999999999.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            if time.as_f64() < 1.0 { clock } else { format!("{year}-{month:02}-{day:02} {clock}") }
        }
        other => other.to_string(),
    }
}
