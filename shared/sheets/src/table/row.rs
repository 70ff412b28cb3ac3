//! One row of a table.

use std::borrow::Cow;

/// Cells in half-width characters, trimmed, and without Excel's `="…"` wrapping.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub number: usize,
    /// The cells end to end, since a text for each would take several times the memory.
    text: Box<str>,
    ends: Box<[u32]>,
}

impl Row {
    pub(crate) fn new<S: AsRef<str>>(number: usize, cells: impl IntoIterator<Item = S>) -> Self {
        let (mut text, mut ends) = (String::with_capacity(256), Vec::with_capacity(32));
        for cell in cells {
            text.push_str(unwrapped(&half_width(cell.as_ref())));
            ends.push(u32::try_from(text.len()).unwrap_or(u32::MAX));
        }
        Self { number, text: text.as_str().into(), ends: ends.as_slice().into() }
    }

    /// Empty past the row's end.
    pub(crate) fn cell(&self, column: usize) -> &str {
        let end = |column: usize| self.ends.get(column).map(|&end| end as usize);
        let start = column.checked_sub(1).map_or(Some(0), end);
        start.zip(end(column)).and_then(|(start, end)| self.text.get(start..end)).unwrap_or("")
    }

    pub(crate) fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.ends.len()).map(|column| self.cell(column))
    }

    /// Up to and including the last cell that holds something.
    pub(crate) fn width(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub(crate) fn text(&self) -> String {
        self.cells().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.ends)
    }
}

fn half_width(cell: &str) -> Cow<'_, str> {
    let plain = |c| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{1a}' | '\0' => None,
        c if c.is_whitespace() => Some(' '),
        c => Some(c),
    };
    if cell.chars().all(|c| plain(c) == Some(c)) {
        return cell.into();
    }
    cell.chars().filter_map(plain).collect()
}

fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim();
    if !cell.starts_with(['=', '"', '“', '\'']) {
        return cell;
    }
    let inside = [("=\"", "\""), ("\"", "\""), ("“", "”"), ("'", "'"), ("'", "")]
        .into_iter()
        .find_map(|(open, close)| cell.strip_prefix(open)?.strip_suffix(close));
    inside.unwrap_or(cell).trim()
}
