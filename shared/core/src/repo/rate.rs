//! A per-minute limit that holds across instances: a sliding window over two counters.

use std::time::Duration;

use serde::Deserialize;

use crate::db::{Changes, Db, DbError};
use crate::id;
use crate::ports::{Key, Query};

const COUNTER: &str = "count";

#[derive(Deserialize)]
struct Minute {
    count: i64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Allowed,
    Refused { retry_after: Duration },
}

/// Counts one action by `client`, unless it has had `per_minute` of them in the last minute.
pub async fn admit(db: &Db, client: &str, per_minute: u32) -> Result<Verdict, DbError> {
    let now = db.clock().now().as_second();
    let (minute, second) = (now.div_euclid(60), now.rem_euclid(60));
    let partition = format!("rate#{}", id::digest(&[client]));
    let minutes = db.counters::<Minute>(Query::new(&partition, "")).await?;
    let count = |minute: i64| {
        minutes.iter().find(|(sort, _)| *sort == minute.to_string()).map_or(0, |(_, m)| m.count)
    };
    let (limit, previous, current) = (i64::from(per_minute), count(minute - 1), count(minute));

    let room = limit - carried(previous, second);
    if current < room {
        let mut changes = Changes::default();
        let key = Key::new(&partition, minute.to_string());
        let expires = db.clock().after(Duration::from_secs(120));
        changes.add(key, vec![(COUNTER, 1)], expires, Some((COUNTER, room)));
        if db.try_commit(changes).await? {
            return Ok(Verdict::Allowed);
        }
    }
    let wait = seconds_until_room(limit, previous, current.max(room), second);
    Ok(Verdict::Refused { retry_after: Duration::from_secs(wait.unsigned_abs()) })
}

/// How much of the previous minute's count is still inside the window, rounded up.
fn carried(previous: i64, second: i64) -> i64 {
    (previous * (60 - second) + 59) / 60
}

fn seconds_until_room(limit: i64, previous: i64, current: i64, second: i64) -> i64 {
    let used =
        |at: i64| if at < 60 { current + carried(previous, at) } else { carried(current, at - 60) };
    (second + 1..120).find(|&at| used(at) < limit).unwrap_or(120) - second
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_ends_when_the_window_has_room() {
        // Twenty in this minute weigh 19 once three seconds of the next have passed.
        assert_eq!(seconds_until_room(20, 0, 20, 10), 53);
        // At second 30, half of the previous twenty and ten of this minute fill the window.
        assert_eq!(seconds_until_room(20, 20, 10, 30), 3);
    }
}
