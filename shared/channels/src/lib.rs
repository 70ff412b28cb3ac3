//! Chat platforms and push targets: what comes in from them, and what goes out.
//!
//! A platform is one module under `platforms`, which implements `Platform`
//! and reads its own settings. Nothing here knows of the model, the markets or the tools.

mod address;
mod api;
mod channels;
mod inbox;
mod incoming;
mod json_socket;
mod mini_program;
pub mod outbox;
mod platform;
mod platforms;
mod render;
mod replay;
mod sender;
mod setup;
mod socket;
mod targets;
mod token;
mod webhook;

pub use channels::{Channel, Channels};
pub use inbox::Inbox;
pub use incoming::{Content, Incoming, Media, MediaKind, Origin};
pub use mini_program::{LoginError, MiniProgram};
pub use render::{Dialect, Markup};
pub use sender::{Limits, Payload, SendError, Sender, Sending};
pub use targets::{Refusal, Service, Target, Targets};
