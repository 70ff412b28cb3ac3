//! What QQ's answers mean.

use reqwest::StatusCode;
use serde_json::Value;
use xclaw_core::text;

use crate::SendError;
use crate::api::{Reply, number};

/// The failures that sending has a way around. Each has QQ's code and words.
pub(super) enum Failure {
    /// QQ has this `msg_id` and `msg_seq` already.
    Repeat(String),
    /// The message takes no more replies.
    Window(String),
    /// A rate limit, or one reply too many: the code is the same.
    Limit(String),
    Markdown(String),
    Link(String),
    Other(SendError),
}

/// The body of a call that succeeded.
pub(super) fn judge(reply: Reply) -> Result<Value, Failure> {
    let codes = ["err_code", "code"].map(|name| number(&reply.json[name]).filter(|n| *n != 0));
    let codes: Vec<_> = codes.into_iter().flatten().collect();
    if codes.is_empty() && reply.status.is_success() {
        return Ok(reply.json);
    }
    let words = text::abridge(reply.json["message"].as_str().unwrap_or_default(), 200);
    let said = format!("QQ {codes:?}, HTTP {}: {words}", reply.status.as_u16());
    let has = |wanted: &[i64]| codes.iter().any(|code| wanted.contains(code));
    Err(match () {
        // Before the token, as this comes with HTTP 401 too.
        () if has(&[11298]) => SendError::address_not_allowed(&said).into(),
        () if has(&[40054005]) => Failure::Repeat(said),
        () if has(&[40034005, 40034128, 304103]) => Failure::Window(said),
        () if has(&[22009]) => Failure::Limit(said),
        () if has(&[40034011, 40034124, 40034127]) => Failure::Markdown(said),
        () if has(&[304003, 40054010]) => Failure::Link(said),
        () if has(&[40034102, 40034105, 40054013, 40054004]) => {
            SendError::Closed(format!("this user or group takes no pushes ({said})")).into()
        }
        () if has(&[11243, 11244]) || reply.status == StatusCode::UNAUTHORIZED => {
            SendError::Token(said).into()
        }
        () if has(&[40034100, 100001]) && reply.status != StatusCode::TOO_MANY_REQUESTS => {
            SendError::passing(said).into()
        }
        // Too long, or against the rules: no retry helps, whatever the status.
        () if has(&[40054007, 40054018, 40034006]) => SendError::Refused(said).into(),
        () => reply.failure(said).into(),
    })
}

impl Failure {
    /// For a call that holds nothing but the credentials, so that only they can be at fault.
    pub(super) fn of_credentials(self) -> SendError {
        match self.into() {
            SendError::Refused(said) | SendError::Token(said) => {
                SendError::Setup(format!("{said}; check `qq_app_id` and `qq_app_secret`"))
            }
            other => other,
        }
    }
}

impl From<SendError> for Failure {
    fn from(error: SendError) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Window(said) => Self::Closed(said),
            Failure::Limit(said) => Self::passing(said),
            Failure::Repeat(said) | Failure::Markdown(said) | Failure::Link(said) => {
                Self::Refused(said)
            }
            Failure::Other(error) => error,
        }
    }
}
