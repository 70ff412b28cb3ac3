//! Tables as people save them, and the price bars in them.

mod bars;
mod date;
mod error;
mod number;
mod table;

pub use bars::{SavedBars, read_bars};
pub use error::SheetError;
