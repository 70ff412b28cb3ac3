//! The ledger's arithmetic: entries, and the positions that follow from them.

mod entry;
mod position;
#[cfg(test)]
mod tests;

pub use entry::{Asset, Entry, Event, Fill, Refusal};
pub use position::Position;
