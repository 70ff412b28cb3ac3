//! When an invocation must let go of its turn.

use std::time::{Duration, SystemTime};

use lambda_runtime::Context;
use tokio::time::Instant;

/// Time to save the turn and respond.
const MARGIN: Duration = Duration::from_secs(10);
/// Lambda's deadline is past this, in 2001. `cargo lambda watch` always gives a moment in 1970.
const EARLIEST_REAL_MS: u64 = 1_000_000_000_000;

/// `limit` is how long the caller waits, if that may be less than the function's timeout.
pub(crate) fn of(context: &Context, limit: Option<Duration>) -> Option<Instant> {
    budget(context.deadline, SystemTime::now(), limit).map(|budget| Instant::now() + budget)
}

fn budget(deadline_ms: u64, now: SystemTime, limit: Option<Duration>) -> Option<Duration> {
    let left = (deadline_ms >= EARLIEST_REAL_MS).then(|| {
        let deadline = SystemTime::UNIX_EPOCH + Duration::from_millis(deadline_ms);
        deadline.duration_since(now).unwrap_or_default()
    });
    let left = left.into_iter().chain(limit).min()?;
    Some(left - MARGIN.min(left / 6))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1_800_000_000;

    fn seconds(deadline: u64, limit: Option<u64>) -> Option<u64> {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(NOW);
        budget(deadline * 1000, now, limit.map(Duration::from_secs)).map(|left| left.as_secs())
    }

    #[test]
    fn a_turn_is_let_go_before_lambda_or_the_gateway_gives_up() {
        assert_eq!(seconds(NOW + 900, None), Some(890));
        assert_eq!(seconds(NOW + 900, Some(30)), Some(25));
        assert_eq!(seconds(NOW + 6, Some(30)), Some(5));
        assert_eq!(seconds(NOW - 1, None), Some(0));
    }

    #[test]
    fn the_emulators_deadline_in_1970_is_ignored() {
        assert_eq!(seconds(600, None), None);
        assert_eq!(seconds(600, Some(30)), Some(25));
    }
}
