//! Reports: the watchlist and the holdings on one page, with the changed calls first.

mod entry;
mod layout;
mod making;
mod orders;
mod scope;
mod shelf;
#[cfg(test)]
mod tests;
mod tool;

pub use orders::{Order, Standing};
pub use scope::Wanted;
pub use shelf::Report;
pub(crate) use tool::InvestmentReport;
