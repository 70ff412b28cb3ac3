//! Whether to send a request again, and when.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;

use crate::ErrorKind;

const RETRIES: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Someone is waiting for the answer.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// What a failed exchange itself says about trying again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Advice {
    retry: Option<bool>,
    wait: Option<Duration>,
}

impl Advice {
    pub(crate) const GIVE_UP: Self = Self { retry: Some(false), wait: None };

    pub(crate) fn read(headers: &HeaderMap, now: Timestamp) -> Self {
        let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
        let duration = |name, unit: f64| {
            let amount = header(name)?.parse::<f64>().ok().filter(|amount| *amount >= 0.0)?;
            Some(Duration::try_from_secs_f64(amount / unit).unwrap_or(Duration::MAX))
        };
        let until_date = || {
            let date = DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
            Some(date.duration_since(now).try_into().unwrap_or_default())
        };
        Self {
            retry: header("x-should-retry").and_then(|value| value.parse().ok()),
            wait: duration("retry-after-ms", 1000.0)
                .or_else(|| duration("retry-after", 1.0))
                .or_else(until_date),
        }
    }
}

/// The retries of one request to one model.
#[derive(Default)]
pub(crate) struct Retries {
    made: u32,
    stalled: bool,
}

impl Retries {
    /// How long to wait before the next attempt, or `None` to give up.
    pub(crate) fn after(&mut self, kind: ErrorKind, advice: Advice) -> Option<Duration> {
        let passing =
            matches!(kind, ErrorKind::RateLimited | ErrorKind::Timeout | ErrorKind::Unavailable);
        // Each stall costs a whole timeout.
        let stalled_again =
            kind == ErrorKind::Timeout && std::mem::replace(&mut self.stalled, true);
        if !advice.retry.unwrap_or(passing) || stalled_again || self.made == RETRIES {
            return None;
        }
        let backoff = (FIRST_WAIT * 2_u32.pow(self.made)).mul_f64(1.0 - fastrand::f64() / 4.0);
        self.made += 1;
        Some(advice.wait.unwrap_or(backoff)).filter(|wait| *wait <= LONGEST_WAIT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_wait(kind: ErrorKind, headers: &[(&'static str, &str)]) -> Option<Duration> {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let advice = Advice::read(&headers.collect(), "2026-03-02T08:00:00Z".parse().unwrap());
        Retries::default().after(kind, advice)
    }

    #[test]
    fn the_wait_that_a_provider_names_is_kept_unless_it_is_over_a_minute() {
        for (value, millis) in [
            ("7", Some(7000)),
            ("1.5", Some(1500)),
            ("60", Some(60_000)),
            ("61", None),
            ("1e300", None),
            ("Mon, 02 Mar 2026 08:00:20 GMT", Some(20_000)),
            ("Mon, 02 Mar 2026 07:00:00 GMT", Some(0)),
            ("Mon, 02 Mar 2026 09:00:00 GMT", None),
        ] {
            let wait = first_wait(ErrorKind::RateLimited, &[("retry-after", value)]);
            assert_eq!(wait, millis.map(Duration::from_millis), "{value}");
        }
        let both = [("retry-after", "9"), ("retry-after-ms", "250")];
        assert_eq!(first_wait(ErrorKind::RateLimited, &both), Some(Duration::from_millis(250)));
        for nonsense in ["soon", "-1", "NaN", ""] {
            let wait = first_wait(ErrorKind::RateLimited, &[("retry-after", nonsense)]).unwrap();
            assert!((375..=500).contains(&wait.as_millis()), "{nonsense}");
        }
    }

    #[test]
    fn the_provider_has_the_last_word_on_whether_to_retry() {
        assert_eq!(first_wait(ErrorKind::Unavailable, &[("x-should-retry", "false")]), None);
        assert_eq!(first_wait(ErrorKind::Rejected, &[]), None);
        assert!(first_wait(ErrorKind::Rejected, &[("x-should-retry", "true")]).is_some());
    }

    #[test]
    fn an_outage_is_retried_twice_and_a_stall_once() {
        for (kind, expected) in [(ErrorKind::Unavailable, 2), (ErrorKind::Timeout, 1)] {
            let mut retries = Retries::default();
            let waits = std::iter::from_fn(|| retries.after(kind, Advice::default()));
            assert_eq!(waits.take(9).count(), expected);
        }
    }
}
