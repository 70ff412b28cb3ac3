//! An owner's ledger: batches of entries, and a snapshot of what follows from them.
//!
//! Nothing here commits a visible change. [`book`] and [`undo`] return [`Changes`] that hold only while
//! the ledger is as they read it: after a conflict, call them again.
//!
//! [`Changes`]: xclaw_core::db::Changes

mod account;
mod batch;
mod booking;
mod error;
mod history;
mod records;
mod repeats;
mod replay;
mod spreadsheet;
mod staging;
mod undoing;

pub use account::{Account, Cash, Holding, account};
pub use batch::{Batch, Fact, Line, Movement, Origin, Rate, Setting};
pub use booking::{Booked, MOST_LINES, book, preview};
pub use error::{Balance, BookError, Refused};
pub use history::{Past, history};
pub use repeats::Overlap;
pub use spreadsheet::{operation, to_csv};
pub use undoing::{Undone, undo};
