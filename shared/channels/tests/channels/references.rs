//! Known answers and requests that were made elsewhere. Both come with the recordings.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;
use xclaw_testkit::platforms::{Webhook, wx};
use xclaw_testkit::recordings;

pub(crate) fn vectors(algorithm: &str) -> Vec<Value> {
    let Some(folder) = recordings::folder("im") else { return Vec::new() };
    let file = std::fs::read(folder.join("vectors.json")).unwrap();
    let mut all =
        serde_json::from_slice::<Value>(&file).unwrap()["vectors"].as_array().unwrap().clone();
    all.retain(|vector| vector["algorithm"] == algorithm);
    assert!(!all.is_empty());
    all
}

/// What `im_requests.py` builds for `platform`'s `call`. `None` without the recordings or
/// `TEST_ORACLE_PYTHON`.
pub(crate) fn built(platform: &str, call: &str) -> Option<Webhook> {
    let prefix = platform.trim_end_matches("_mp");
    let script = format!(
        "import json, im_requests\nr = im_requests.{prefix}_{call}\n\
         print(json.dumps([r.query, r.headers, r.body.decode()]))"
    );
    let mut python = Command::new(std::env::var_os("TEST_ORACLE_PYTHON")?);
    python.current_dir(recordings::folder("im")?.join("../../tools"));
    let output = python.args(["-B", "-X", "utf8", "-c", &script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let (query, headers, body): (String, BTreeMap<_, _>, _) =
        serde_json::from_slice(&output.stdout).unwrap();
    let path = format!("/webhook/{platform}?{query}");
    Some(Webhook { path, headers: Vec::from_iter(headers), body })
}

/// The first arguments of a call for WeCom or WeChat.
pub(crate) fn wx_keys(receiver: &str) -> String {
    format!("'{}', '{}', '{receiver}'", wx::TOKEN, wx::encoding_aes_key())
}
