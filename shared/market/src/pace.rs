//! Keeps one process's requests to each host below the rate at which that host bans.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::SourceError;

/// Past this, another source is the quicker way to an answer.
const LONGEST_WAIT: Duration = Duration::from_secs(8);

/// How many requests may go at once, and the gap between those that follow.
fn allowance(host: &str) -> (u32, Duration) {
    match host {
        // About 300 requests in five minutes earn a ban of hours.
        _ if host.starts_with("push2") => (5, Duration::from_millis(1200)),
        // It goes blank after about ten quick calls.
        "money.finance.sina.com.cn" => (8, Duration::from_secs(1)),
        _ if host.ends_with(".yahoo.com") => (10, Duration::from_millis(500)),
        _ => (30, Duration::from_millis(100)),
    }
}

/// For each host, when all its requests so far would be done at the steady rate.
#[derive(Default)]
pub(crate) struct Pacer(Mutex<HashMap<&'static str, Instant>>);

impl Pacer {
    pub(crate) async fn wait(&self, host: &'static str) -> Result<(), SourceError> {
        let wait = self.book(host, Instant::now()).ok_or(SourceError::Crowded)?;
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        Ok(())
    }

    fn book(&self, host: &'static str, now: Instant) -> Option<Duration> {
        let (burst, gap) = allowance(host);
        let mut hosts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let done = hosts.get(host).map_or(now, |done| now.max(*done)) + gap;
        let wait = (done - now).saturating_sub(gap * burst);
        (wait <= LONGEST_WAIT).then(|| {
            hosts.insert(host, done);
            wait
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_goes_at_once_then_the_rest_are_spaced_and_at_last_refused() {
        let (pacer, now, host) = (Pacer::default(), Instant::now(), "push2.eastmoney.com");
        let waits: Vec<_> =
            (0..13).map(|_| pacer.book(host, now).map(|it| it.as_millis())).collect();
        let expected = [0, 0, 0, 0, 0, 1200, 2400, 3600, 4800, 6000, 7200].map(Some);
        assert_eq!(waits, [&expected[..], &[None, None]].concat());
        assert_eq!(pacer.book("qt.gtimg.cn", now), Some(Duration::ZERO));
        assert_eq!(pacer.book(host, now + Duration::from_secs(9)), Some(Duration::ZERO));
    }
}
