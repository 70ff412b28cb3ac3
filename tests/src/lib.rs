//! Stand-ins, contract suites and benchmarks. Everything here listens on loopback only, and its
//! data is synthetic unless it comes from [`recordings`].

// A stand-in that cannot do its job should fail the test on the spot.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod aws;
mod clock;
pub mod document;
pub mod faults;
pub mod folders;
mod gate;
pub mod market;
pub mod mcp;
pub mod model;
pub mod platforms;
pub mod product;
pub mod proxy;
pub mod recordings;
mod server;
pub mod web;

pub use clock::TestClock;
pub use gate::Gate;
pub use server::Server;
