//! Tables as people save them, and the price bars and trades in them.

mod bars;
mod date;
mod error;
mod number;
pub mod statement;
mod table;

pub use bars::{SavedBars, read_bars};
pub use error::SheetError;
pub use table::UNPACKED_BYTES;
