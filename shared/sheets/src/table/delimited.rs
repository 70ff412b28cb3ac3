//! Text tables, with whichever separator makes a header of one of their lines.

use std::borrow::Cow;

use csv::{ReaderBuilder, Terminator};

use super::{IsHeader, MOST_TITLE_ROWS, Row, Table};
use crate::SheetError;

const SEPARATORS: [char; 7] = ['\t', ',', ';', '|', '，', '；', ' '];

pub(super) fn read(text: &str, is_header: IsHeader) -> Result<Option<Table>, SheetError> {
    let text = with_line_feeds(text);
    let (mut rest, mut titles) = (&*text, Vec::new());
    while !rest.is_empty() && titles.len() < MOST_TITLE_ROWS {
        let (line, below) = rest.split_once('\n').unwrap_or((rest, ""));
        let number = titles.len() + 1;
        let split =
            |separator| Some((separator, first_row(line, separator, number).filter(is_header)?));
        if let Some((separator, header)) = SEPARATORS.into_iter().find_map(split) {
            let separator = separator_of(below, header.width())
                .filter(|_| !splits(below, separator))
                .unwrap_or(separator);
            let body = prepared(below, separator);
            let table = Table::below(titles, header, rows(&body, separator, number + 1))?;
            return Ok(Some(Table { separator: Some(separator), ..table }));
        }
        titles.push(Row::new(number, [line]).text());
        rest = below;
    }
    Ok(None)
}

fn with_line_feeds(text: &str) -> Cow<'_, str> {
    ["\r\r\n", "\r\n", "\r"].into_iter().fold(text.into(), |text, ending| {
        if text.contains(ending) { text.replace(ending, "\n").into() } else { text }
    })
}

/// 通达信 writes its header with tabs, whatever separator was chosen for the rows.
fn separator_of(body: &str, width: usize) -> Option<char> {
    let line = body.lines().find(|line| !line.trim().is_empty())?;
    SEPARATORS
        .into_iter()
        .find(|&separator| first_row(line, separator, 0).is_some_and(|row| row.width() == width))
}

fn splits(body: &str, separator: char) -> bool {
    body.lines()
        .take(20)
        .any(|line| first_row(line, separator, 0).is_some_and(|row| row.width() > 2))
}

fn first_row(line: &str, separator: char, number: usize) -> Option<Row> {
    rows(&prepared(line, separator), separator, number).next()?.ok()
}

/// The text as the `csv` crate can read it: a separator of one byte, and no padding around cells,
/// which would hide their quotes.
fn prepared(text: &str, separator: char) -> Cow<'_, str> {
    if separator.is_ascii() && separator != ' ' && !text.contains(&format!("{separator} ")) {
        return text.into();
    }
    let (mut prepared, mut quoted, mut at_start) = (String::with_capacity(text.len()), false, true);
    for c in text.chars() {
        if at_start && c == ' ' {
            continue;
        }
        quoted = c != '\n' && quoted != (c == '"');
        at_start = !quoted && (c == separator || c == '\n');
        prepared.push(if at_start && c == separator { char::from(byte(separator)) } else { c });
    }
    prepared.into()
}

fn byte(separator: char) -> u8 {
    u8::try_from(separator).unwrap_or(b'\t')
}

fn rows(
    text: &str,
    separator: char,
    first_line: usize,
) -> impl Iterator<Item = Result<Row, SheetError>> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(byte(separator))
        .terminator(Terminator::Any(b'\n'));
    builder.from_reader(text.as_bytes()).into_records().map(move |record| {
        let record = record.map_err(|_| SheetError::file("文件无法按分隔符拆分"))?;
        // The reader dates a record from before the empty lines that it skipped.
        let number = record.position().map_or(first_line, |at| {
            let skipped = text
                .as_bytes()
                .iter()
                .skip(at.byte() as usize)
                .take_while(|&&b| b == b'\n')
                .count();
            first_line + at.line() as usize - 1 + skipped
        });
        // A remark may run over a few lines. A cell with more has swallowed the rows below it.
        if record.iter().any(|cell| {
            cell.contains('\n')
                && cell
                    .lines()
                    .skip(1)
                    .any(|line| line.matches(char::from(byte(separator))).count() >= 4)
                && separator != ' '
        }) {
            return Err(SheetError::row(number, "有一个没有闭合的引号"));
        }
        Ok(Row::new(number, &record))
    })
}
