//! An owner's stored ledger and watchlist.

pub mod ledger;
pub mod watchlist;
