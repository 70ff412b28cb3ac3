//! What the tests of WeCom and WeChat share.

use std::process::Command;

use xclaw_channels::Content;
use xclaw_testkit::platforms::{Webhook, wx};
use xclaw_testkit::recordings;

use crate::rig::Rig;

pub(crate) const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";

pub(crate) fn said(text: &str) -> Content {
    Content::Said { text: text.into(), media: Vec::new() }
}

pub(crate) fn with(
    mut settings: Vec<(String, String)>,
    key: &str,
    value: &str,
) -> Vec<(String, String)> {
    settings.retain(|(name, _)| name != key);
    settings.push((key.into(), value.into()));
    settings
}

pub(crate) async fn get(rig: &Rig, path: &str) -> (u16, String) {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let response = http.get(format!("{}{path}", rig.url())).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// `call` may use `token`, `key` and `receiver`. `None` without the builder or its interpreter.
pub(crate) fn built_by_python(platform: &str, call: &str, receiver: &str) -> Option<Webhook> {
    let tools = recordings::folder("im")?.join("../../tools");
    let script = format!(
        "import sys, json, im_requests\ntoken, key, receiver = sys.argv[1:]\n\
         r = im_requests.{call}\nprint(json.dumps([r.query, r.body.decode()]))"
    );
    let output = Command::new(std::env::var_os("TEST_ORACLE_PYTHON")?)
        .args(["-B", "-c", &script, wx::TOKEN, &wx::encoding_aes_key(), receiver])
        .envs([("PYTHONPATH", tools.as_os_str()), ("PYTHONUTF8", "1".as_ref())])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (query, body): (String, String) = serde_json::from_slice(&output.stdout).unwrap();
    Some(Webhook { path: format!("/webhook/{platform}?{query}"), headers: Vec::new(), body })
}
