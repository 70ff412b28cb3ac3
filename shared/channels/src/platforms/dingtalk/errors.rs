//! What DingTalk's answers mean. `api.` gives a `code` in words, and `oapi.` a numeric `errcode`.

use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use xclaw_core::text;

use crate::SendError;
use crate::api::{self, Reply, filled};

pub(super) const QUOTA_SPENT: &str =
    "the organisation's monthly DingTalk quota is spent; buy more, or wait for the next month";

/// The body of a call that succeeded.
pub(super) async fn call(request: RequestBuilder) -> Result<Value, SendError> {
    let reply = api::call(request).await?;
    let number = api::number(&reply.json["errcode"]).filter(|code| *code != 0);
    let code = filled(&reply.json["code"]).map(str::to_owned).or(number.map(|n| n.to_string()));
    match code {
        None if reply.status.is_success() => Ok(reply.json),
        None => Err(error(&reply, &format!("HTTP {}", reply.status.as_u16()))),
        Some(code) => Err(error(&reply, &code)),
    }
}

fn error(reply: &Reply, code: &str) -> SendError {
    let words = filled(&reply.json["message"]).or(filled(&reply.json["errmsg"])).unwrap_or("");
    let said = format!("DingTalk {code}: {}", text::abridge(words, 200));
    match code {
        "Forbidden.AccessDenied.IpNotInWhiteList" | "60020" => {
            SendError::address_not_allowed(&said)
        }
        "Forbidden.AccessDenied.ApiCountLimitForOrg" | "20001" => {
            SendError::Setup(format!("{QUOTA_SPENT} ({said})"))
        }
        "InvalidAuthentication" | "40014" | "42001" => SendError::Token(said),
        "send.too.fast" | "send.byToken.tooFast" | "-1" | "130101" | "410100" => {
            SendError::passing(said)
        }
        _ if code.contains("QpsLimit") => SendError::passing(said),
        "session.expired" | "300001" => SendError::Closed(said),
        _ if code.starts_with("Forbidden.") || code.contains("robotCode") => SendError::Setup(
            format!("{said}; check the app's permissions and `dingtalk_robot_code`"),
        ),
        _ if reply.status == StatusCode::UNAUTHORIZED => SendError::Token(said),
        _ if words.contains("session") => SendError::Closed(said),
        _ => reply.failure(said),
    }
}

/// For a call that holds nothing but the credentials, so that only they can be at fault.
pub(super) fn of_credentials(error: SendError) -> SendError {
    match error {
        SendError::Refused(said) | SendError::Token(said) => {
            SendError::Setup(format!("{said}; check `dingtalk_app_key` and `dingtalk_app_secret`"))
        }
        other => other,
    }
}
