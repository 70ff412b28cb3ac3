//! Keys of the Python XClaw whose features this version lacks. They are accepted, so that an
//! existing file still loads, and each one that asks for something gets a warning.

use serde_json::{Map, Value, json};

use super::SettingsError;
use super::reader::Reader;

const SWITCHES: &[&str] = &[
    "feishu_enabled",
    "wecom_enabled",
    "dingtalk_enabled",
    "wechat_mp_enabled",
    "qq_enabled",
    "wechat_enabled",
    "bash_enabled",
    "mcp_server_enabled",
];

const LISTS: &[&str] = &["control_chat_ids", "mcp_servers", "qq_accounts"];

const SECRETS: &[&str] = &[
    "feishu_app_secret",
    "feishu_verification_token",
    "feishu_encrypt_key",
    "wecom_secret",
    "wecom_token",
    "wecom_encoding_aes_key",
    "dingtalk_app_secret",
    "wechat_mp_app_secret",
    "wechat_mp_token",
    "wechat_mp_encoding_aes_key",
    "qq_app_secret",
];

/// These matter only once their channel's switch is on, and the switch has the warning.
const CHANNEL_DETAILS: &[&str] = &[
    "feishu_app_id",
    "wecom_corp_id",
    "wecom_agent_id",
    "dingtalk_app_key",
    "dingtalk_robot_code",
    "wechat_mp_app_id",
    "qq_app_id",
    "wechat_base_url",
    "wechat_qr_total_timeout_seconds",
    "wechat_qr_poll_timeout_seconds",
    "wechat_qr_poll_interval_seconds",
    "wechat_poll_timeout_ms",
    "wechat_max_reply_chars",
    "wechat_invite_refresh_seconds",
    "wechat_invite_session_total_timeout_seconds",
];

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
    for &key in SECRETS {
        keys.secret(key)?;
    }
    for &key in CHANNEL_DETAILS {
        keys.text(key)?;
    }
    asked.push(("skills_dir", keys.text("skills_dir")?.is_some()));
    let bias = keys.number("strategy_bias_threshold", 0.01..=1000.0)?.unwrap_or(5.0);
    let symbols = keys.number("strategy_report_max_symbols", 1..=u32::MAX)?.unwrap_or(10);
    for (key, value, default) in [
        ("strategy_bias_threshold", json!(bias), json!(5.0)),
        ("strategy_report_max_symbols", json!(symbols), json!(10)),
    ] {
        asked.push((key, value != default));
        reported.insert(key.into(), value);
    }
    for (key, _) in asked.into_iter().filter(|(_, asked)| *asked) {
        keys.warn(format!("`{key}` has no effect: this version does not have that feature"));
    }
    Ok(reported)
}
