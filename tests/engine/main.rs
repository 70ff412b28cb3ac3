//! The engine on both stores, with tools that have effects and processes that die between writes.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod compaction;
mod guidance;
mod images;
mod ledger;
mod memory;
mod moving;
mod outside;
mod owned_lists;
mod planning;
mod python;
mod recovery;
mod retries;
mod space;
mod sub_agent;
mod tools;
mod toybox;
mod world;
