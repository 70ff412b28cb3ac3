//! What the code in a service's reply means.

use std::time::Duration;

use xclaw_core::{Redactor, text};

use super::{Address, Service};
use crate::SendError;
use crate::api::{self, Reply};

pub(super) fn judge(address: &Address, reply: &Reply) -> Result<(), SendError> {
    use Service::{Bark, DingTalk, Feishu, PushPlus, ServerChan, WeCom};
    let (code, words, success) = match address.service {
        Feishu => ("code", "msg", 0),
        WeCom | DingTalk => ("errcode", "errmsg", 0),
        ServerChan => ("code", "message", 0),
        PushPlus => ("code", "msg", 200),
        Bark => ("code", "message", 200),
    };
    let Some(code) = api::number(&reply.json[code]) else {
        return Err(reply.without_code());
    };
    if code == success && reply.status.is_success() {
        return Ok(());
    }
    // Bark repeats a key that it does not know.
    let words = Redactor::new(address.secrets()).redact(reply.json[words].as_str().unwrap_or(""));
    let said = format!("{code} {}", text::abridge(&words, 200));
    let mend = |advice: &str| SendError::Setup(format!("{said}; {advice}"));
    let wait = |seconds| SendError::Passing {
        why: said.clone(),
        wait: Some(Duration::from_secs(seconds)),
    };
    Err(match (address.service, code) {
        (Feishu, 19021) => mend("check the signing secret and this server's clock"),
        (Feishu, 19024) => mend("the robot wants a keyword; use signing instead"),
        (DingTalk, 310_000) => mend("check the robot's signing secret, keywords and IP list"),
        (Feishu, 19022) | (PushPlus, 403) => SendError::address_not_allowed(&said),
        (Feishu, 11232) => wait(3),
        (WeCom, 45009) => wait(60),
        (DingTalk, 410_100) => wait(600),
        (WeCom | DingTalk, -1) | (PushPlus, 500) => SendError::passing(said),
        (ServerChan, _) if words.contains("次数限制") => SendError::Closed(said),
        // Every further call makes PushPlus's ban longer.
        (PushPlus, 888 | 900) => SendError::Closed(said),
        (PushPlus, 905) => mend("the account needs real-name verification"),
        (Bark, _) if words.contains("PayloadTooLarge") => SendError::Refused(said),
        (Feishu, 19001)
        | (WeCom, 93000)
        | (DingTalk, 300_001 | 300_005)
        | (ServerChan, 40001)
        | (PushPlus, 903)
        | (Bark, 400) => mend("check the URL or key"),
        _ => reply.failure(said),
    })
}
