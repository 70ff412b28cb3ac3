//! An owner's stored ledger and watchlist.
