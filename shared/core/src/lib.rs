//! What every other crate stands on: settings, ids, the clock, the ports and the repositories.

mod clock;
mod cron;
pub mod db;
pub mod http;
pub mod id;
pub mod limits;
pub mod logging;
pub mod metrics;
mod owner;
pub mod ports;
pub mod repo;
mod secret;
pub mod settings;
pub mod text;
pub mod trace;

pub use clock::{Clock, SystemClock};
pub use cron::{BadCron, Cron};
pub use owner::{Area, Namespace, OwnerId, Principal};
pub use secret::{Redactor, Secret};
pub use settings::Settings;
