//! The analysts as their callers see them, against the market and model stand-ins.

#![allow(clippy::unwrap_used, clippy::panic)]

mod rig;
mod team;
