//! From a file's bytes to a header and rows, whatever its name says that it is.

mod delimited;
mod workbook;

use csv::StringRecord;
use xclaw_core::text;

use crate::SheetError;

const FILE_BYTES: usize = 20 << 20;
const MOST_ROWS: usize = 200_000;
/// How far down a header is looked for.
const MOST_TITLE_ROWS: usize = 200;

/// Tells the header from the title rows above it.
pub(crate) type IsHeader<'a> = &'a dyn Fn(&Row) -> bool;

pub(crate) struct Table {
    /// The rows above the header, each as one text.
    pub titles: Vec<String>,
    pub header: Row,
    /// Without the empty ones.
    pub rows: Vec<Row>,
}

/// Cells in half-width characters, trimmed, and without Excel's `="…"` wrapping.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub number: usize,
    cells: StringRecord,
}

impl Row {
    pub(crate) fn new<S: AsRef<str>>(number: usize, cells: impl IntoIterator<Item = S>) -> Self {
        Self { number, cells: cells.into_iter().map(|cell| tidy(cell.as_ref())).collect() }
    }

    /// Empty past the row's end.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }

    /// Up to and including the last cell that holds something.
    pub(crate) fn width(&self) -> usize {
        self.cells.len() - self.cells.iter().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub(crate) fn text(&self) -> String {
        self.cells().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

fn tidy(cell: &str) -> String {
    let plain = |c| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{1a}' | '\0' => None,
        c if c.is_whitespace() => Some(' '),
        c => Some(c),
    };
    let cell: String = cell.chars().filter_map(plain).collect();
    let cell = cell.trim();
    let unwrapped = [("=\"", "\""), ("\"", "\""), ("“", "”"), ("'", "'"), ("'", "")]
        .into_iter()
        .find_map(|(open, close)| cell.strip_prefix(open)?.strip_suffix(close));
    unwrapped.unwrap_or(cell).trim().to_owned()
}

impl Table {
    /// The first table in the file that has a header, or `None` if none does.
    pub(crate) fn read(bytes: &[u8], is_header: IsHeader) -> Result<Option<Self>, SheetError> {
        if bytes.len() > FILE_BYTES {
            return Err(SheetError::file(format!("文件超过 {} MiB 的上限", FILE_BYTES >> 20)));
        }
        match bytes {
            [b'P', b'K', 3, 4, ..] => workbook::xlsx(bytes, is_header),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook::xls(bytes, is_header),
            [b'%', b'P', b'D', b'F', ..] => {
                Err(SheetError::file("这是 PDF 文件，请改为导出 CSV 或 Excel"))
            }
            _ => match text::decode(bytes) {
                Some(text) if text.trim().is_empty() => Err(SheetError::file("文件是空的")),
                Some(text) => delimited::read(&text, is_header),
                None => {
                    Err(SheetError::file("文件不是 UTF-8、UTF-16 或 GBK 文本，也不是 Excel 工作簿"))
                }
            },
        }
    }

    fn among(
        rows: impl Iterator<Item = Result<Row, SheetError>>,
        is_header: IsHeader,
    ) -> Result<Option<Self>, SheetError> {
        let (mut rows, mut titles) = (rows, Vec::new());
        while titles.len() < MOST_TITLE_ROWS
            && let Some(row) = rows.next().transpose()?
        {
            if is_header(&row) {
                return Self::below(titles, row, rows).map(Some);
            }
            titles.push(row.text());
        }
        Ok(None)
    }

    fn below(
        titles: Vec<String>,
        header: Row,
        rows: impl Iterator<Item = Result<Row, SheetError>>,
    ) -> Result<Self, SheetError> {
        let filled = rows.filter(|row| !row.as_ref().is_ok_and(|row| row.width() == 0));
        let rows: Vec<_> = filled.take(MOST_ROWS + 1).collect::<Result<_, _>>()?;
        if rows.len() > MOST_ROWS {
            return Err(SheetError::file(format!("文件超过 {MOST_ROWS} 行的上限")));
        }
        Ok(Self { titles, header, rows })
    }
}
