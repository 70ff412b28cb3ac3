//! From a file's bytes to a header and rows, whatever its name says that it is.

mod delimited;
mod html;
mod row;
mod workbook;

use xclaw_core::text;

pub(crate) use self::row::Row;
use crate::SheetError;

/// The most that a file may hold, unpacked if it is an archive.
pub const UNPACKED_BYTES: usize = 200 << 20;
const MOST_ROWS: usize = 200_000;
/// No table of ours is wider, and a stray cell far to the right must not cost memory on every row.
const MOST_COLUMNS: usize = 256;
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
    /// What stood between the cells, in a text file.
    pub separator: Option<char>,
    /// Whether a later sheet of the workbook has such a table too.
    pub has_sequel: bool,
}

impl Table {
    /// The first table in the file that has a header, or `None` if none does.
    pub(crate) fn read(bytes: &[u8], is_header: IsHeader) -> Result<Option<Self>, SheetError> {
        if bytes.len() > UNPACKED_BYTES {
            return Err(SheetError::TooLarge(format!("{} MiB ", UNPACKED_BYTES >> 20)));
        }
        match bytes {
            [b'P', b'K', 3, 4, ..] => workbook::xlsx(bytes, is_header),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook::xls(bytes, is_header),
            [b'%', b'P', b'D', b'F', ..] => {
                Err(SheetError::file("这是 PDF 文件，请改为导出 CSV 或 Excel"))
            }
            _ => match text::decode(bytes) {
                Some(text) if text.trim().is_empty() => Err(SheetError::file("文件是空的")),
                Some(text) if text.trim_start().starts_with('<') => {
                    Self::among(html::rows(&text).map(Ok), is_header)
                }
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
        let (mut filled, mut bytes) = (Vec::new(), 0);
        for row in rows {
            let row = row?;
            // A workbook can repeat one long text in any number of cells.
            bytes += row.bytes();
            if bytes > UNPACKED_BYTES {
                return Err(too_large_unpacked());
            }
            if row.width() > 0 {
                filled.push(row);
            }
            if filled.len() > MOST_ROWS {
                return Err(SheetError::TooLarge(format!("{MOST_ROWS} 行")));
            }
        }
        Ok(Self { titles, header, rows: filled, separator: None, has_sequel: false })
    }
}

fn too_large_unpacked() -> SheetError {
    SheetError::TooLarge(format!("{} MiB（解压后）", UNPACKED_BYTES >> 20))
}
