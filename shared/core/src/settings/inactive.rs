//! Keys of the Python XClaw whose features this version lacks. They are accepted, so that an
//! existing file still loads, and each one that asks for something gets a warning.

use serde_json::{Map, Value};

use super::SettingsError;
use super::reader::Reader;

const SWITCHES: &[&str] = &["wechat_enabled"];

const LISTS: &[&str] = &["qq_accounts"];

/// These matter only once `wechat_enabled` is on, and that has the warning.
const PERSONAL_WECHAT: &[&str] = &[
    "wechat_base_url",
    "wechat_qr_total_timeout_seconds",
    "wechat_qr_poll_timeout_seconds",
    "wechat_qr_poll_interval_seconds",
    "wechat_poll_timeout_ms",
    "wechat_max_reply_chars",
    "wechat_invite_refresh_seconds",
    "wechat_invite_session_total_timeout_seconds",
];

pub(super) fn contains(key: &str) -> bool {
    [SWITCHES, LISTS, PERSONAL_WECHAT].iter().any(|keys| keys.contains(&key))
}

/// Returns the values that `/api/config` shows.
pub(super) fn read(keys: &mut Reader) -> Result<Map<String, Value>, SettingsError> {
    let mut reported = Map::new();
    let mut asked = Vec::new();
    for &key in SWITCHES {
        let on = keys.flag(key)?.unwrap_or(false);
        asked.push((key, on));
        reported.insert(key.into(), on.into());
    }
    for &key in LISTS {
        asked.push((key, keys.array(key)?.is_some_and(|items| !items.is_empty())));
    }
    for &key in PERSONAL_WECHAT {
        keys.text(key)?;
    }
    for (key, _) in asked.into_iter().filter(|(_, asked)| *asked) {
        keys.warn(format!("`{key}` has no effect: this version does not have that feature"));
    }
    Ok(reported)
}
