//! Telling a replayed message from a late one. Most platforms' signatures never expire.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::number;
use crate::outbox::KEPT;

/// For clocks that disagree.
const MARGIN: Duration = Duration::from_secs(24 * 3600);
/// As seconds, the year 5138. As milliseconds, 1973.
const LEAST_MILLISECONDS: i64 = 100_000_000_000;

/// Whether a message is so old that it would no longer be known as a duplicate, and its trade
/// would be booked again. `written` is the time inside its signed body, in any platform's form.
pub(crate) fn is_outdated(written: &Value, now: Timestamp) -> bool {
    let written = match number(written) {
        Some(time @ LEAST_MILLISECONDS..) => Timestamp::from_millisecond(time).ok(),
        Some(time) => Timestamp::from_second(time).ok(),
        None => written.as_str().and_then(|time| time.parse().ok()),
    };
    let age = written.and_then(|then| Duration::try_from(now.duration_since(then)).ok());
    let outdated = age.is_some_and(|age| age > KEPT - MARGIN);
    if outdated {
        tracing::warn!(
            "a message is dropped: it is a replay, or this machine's clock is weeks ahead"
        );
    }
    outdated
}
