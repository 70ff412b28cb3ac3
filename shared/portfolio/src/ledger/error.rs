//! Why the ledger was left as it was.

use jiff::civil::Date;
use xclaw_core::db::DbError;
use xclaw_finance::ledger::{Asset, Refusal};

use super::MOST_LINES;

const MOST_REFUSALS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BookError {
    /// `refusals` are the first hundred of `total`, by row.
    #[error("{total} entries cannot be booked")]
    Refused { refusals: Vec<Refused>, total: usize },
    #[error("a batch may have at most {MOST_LINES} lines")]
    TooLong,
    #[error("there is no such batch to undo")]
    NoSuchBatch,
    #[error("batch {0} was imported with rows of this one, and must be undone first")]
    NeededBy(u64),
    #[error("the statement has trades that {} opening balances already include", .0.len())]
    Covered(Vec<Balance>),
    #[error(transparent)]
    Db(#[from] DbError),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refused {
    pub row: Option<usize>,
    /// `None` for cash and settings.
    pub asset: Option<Asset>,
    pub date: Date,
    pub refusal: Refusal,
    /// Set when this is an entry of that earlier batch, which the change would make impossible.
    pub booked_in: Option<u64>,
}

/// A holding that was booked as it stood on a day, without the trades that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Balance {
    pub asset: Asset,
    pub name: Option<String>,
    pub date: Date,
    pub batch: u64,
}

pub(super) fn unless_any(mut refusals: Vec<Refused>) -> Result<(), BookError> {
    let total = refusals.len();
    refusals.sort_by_key(|it| (it.booked_in, it.row, it.date));
    refusals.truncate(MOST_REFUSALS);
    if total == 0 { Ok(()) } else { Err(BookError::Refused { refusals, total }) }
}
