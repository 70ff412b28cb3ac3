//! Wall-clock time, behind a trait so that tests can move it.

use std::time::Duration;

use jiff::Timestamp;

/// The source of wall-clock time. Waiting is Tokio's business, not the clock's.
pub trait Clock: Send + Sync + 'static {
    fn now(&self) -> Timestamp;

    /// The moment `wait` from now.
    fn after(&self, wait: Duration) -> Timestamp {
        self.now().checked_add(wait).unwrap_or(Timestamp::MAX)
    }
}

/// The operating system's clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}
