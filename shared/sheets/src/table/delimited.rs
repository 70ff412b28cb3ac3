//! Text tables, with whichever separator makes a header of one of their lines.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use csv::{ReaderBuilder, Terminator};

use super::{IsHeader, MOST_TITLE_ROWS, Row, Table};
use crate::SheetError;

const SEPARATORS: [char; 7] = ['\t', ',', ';', '|', '，', '；', ' '];
/// Splitting a row takes many times its size, if it is all separators.
const ROW_BYTES: usize = 1 << 20;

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
    let taken = Rc::new(Cell::new(0));
    let (source, mut last) =
        (Rationed { rest: text.as_bytes(), taken: taken.clone() }, first_line.saturating_sub(1));
    builder.from_reader(source).into_records().map(move |record| {
        taken.set(0);
        let record = record.map_err(|_| {
            let why =
                format!("之后有一行超过 {} MiB 的上限，或有一个没有闭合的引号", ROW_BYTES >> 20);
            SheetError::row(last, why)
        })?;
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
        last = number;
        Ok(Row::new(number, &record))
    })
}

/// Fails once more than a row may hold has been `taken`, which the reader of rows resets.
struct Rationed<'a> {
    rest: &'a [u8],
    taken: Rc<Cell<usize>>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken.get() > ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.rest.read(buffer).inspect(|count| self.taken.update(|taken| taken + count))
    }
}
