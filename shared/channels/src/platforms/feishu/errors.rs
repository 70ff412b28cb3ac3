//! What the codes in Feishu's replies mean.

use std::time::Duration;

use serde_json::Value;
use xclaw_core::text;

use crate::SendError;
use crate::api::{Reply, number};

/// The message to reply to was recalled or deleted.
pub(super) const ORIGIN_GONE: [i64; 2] = [230011, 231003];
/// The card could not be built, or grew too large with its styling.
pub(super) const BAD_CARD: [i64; 3] = [230099, 11310, 230025];

pub(super) fn has_code(reply: &Reply, codes: &[i64]) -> bool {
    number(&reply.json["code"]).is_some_and(|code| codes.contains(&code))
}

pub(super) fn judge(reply: Reply) -> Result<Value, SendError> {
    match reply.status.is_success() && has_code(&reply, &[0]) {
        true => Ok(reply.json),
        false => Err(of(&reply)),
    }
}

pub(super) fn of(reply: &Reply) -> SendError {
    let Some(code) = number(&reply.json["code"]) else {
        return reply.without_code();
    };
    // Some messages end in a link to the console.
    let words = reply.json["msg"].as_str().and_then(|words| words.split("https://").next());
    let said = format!("{code} {}", text::abridge(words.unwrap_or_default().trim(), 300));
    let mend = |how: &str| SendError::Setup(format!("{how} ({said})"));
    match code {
        99991661 | 99991663..=99991665 => SendError::Token(said),
        99991400 | 230020 | 11232 => {
            let reset = reply.headers.get("x-ogw-ratelimit-reset");
            let seconds = reset.and_then(|value| value.to_str().ok()?.parse().ok());
            SendError::Passing { why: said, wait: seconds.map(Duration::from_secs) }
        }
        99991401 => SendError::address_not_allowed(&said),
        99991403 => mend("the tenant's API calls for this month are used up"),
        99991672 => mend("the app lacks a permission; grant it and publish a new version"),
        230002 => SendError::Closed(format!("the bot is not in that group ({said})")),
        230013 => SendError::Closed(format!("the app is not available to that person ({said})")),
        _ => reply.failure(said),
    }
}
