//! A clock that moves only when told to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use xclaw_core::Clock;

pub struct TestClock(Mutex<Timestamp>);

impl TestClock {
    /// `time` is RFC 3339.
    pub fn at(time: &str) -> Arc<Self> {
        Arc::new(Self(Mutex::new(time.parse().unwrap())))
    }

    pub fn advance(&self, by: Duration) {
        *self.0.lock().unwrap() += by;
    }
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.0.lock().unwrap()
    }
}
