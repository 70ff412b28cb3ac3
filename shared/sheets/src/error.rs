//! Why a file cannot be read. The text is for the person who saved it, and so is in Chinese.

use xclaw_core::text::abridge;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SheetError {
    #[error("{0}")]
    File(String),
    /// Names the limit.
    #[error("文件超过 {0}的上限")]
    TooLarge(String),
    /// Rows count from 1, as an editor or a spreadsheet shows them.
    #[error("第 {row} 行{why}")]
    Row { row: usize, why: String },
}

impl SheetError {
    pub(crate) fn file(why: impl Into<String>) -> Self {
        Self::File(why.into())
    }

    pub(crate) fn row(row: usize, why: impl Into<String>) -> Self {
        Self::Row { row, why: why.into() }
    }

    pub(crate) fn cell(row: usize, column: &str, value: &str, why: &str) -> Self {
        Self::row(row, format!("的“{}”是“{}”，{why}", abridge(column, 20), abridge(value, 40)))
    }
}
