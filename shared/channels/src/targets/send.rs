//! Each service's request and limits.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use md5::{Digest, Md5};
use reqwest::Method;
use serde_json::{Value, json};
use sha2::Sha256;
use url::{Position, Url};

use super::{Service, Target, errors};
use crate::api::{self, Api};
use crate::{Dialect, Limits, Markup, Payload, SendError, Sender, Sending, render};

const PRODUCT: &str = "XClaw";
const WECOM_IMAGE_BYTES: usize = 2_000_000;

#[async_trait]
impl Sender for Target {
    fn dialect(&self) -> Dialect {
        // Server酱 and PushPlus show common Markdown on a narrow screen, as DingTalk does.
        let (markup, limit, size): (_, _, fn(&str) -> usize) = match self.service() {
            Service::Feishu => (Markup::Full { tables: 3 }, 18_000, escaped_size),
            Service::WeCom => (Markup::WeCom, 4096, str::len),
            Service::DingTalk => (Markup::DingTalk, 18_000, escaped_size),
            Service::ServerChan => (Markup::DingTalk, 30_000, str::len),
            Service::PushPlus => (Markup::DingTalk, 18_000, str::len),
            // Apple takes 4096 bytes for the whole notification.
            Service::Bark => (Markup::Plain, 3000, escaped_size),
        };
        Dialect { markup, limit, size }
    }

    fn limits(&self, _: bool) -> Limits {
        let (parts, seconds) = match self.service() {
            Service::Feishu => (5, 3),
            Service::PushPlus => (5, 60),
            Service::WeCom | Service::DingTalk | Service::ServerChan | Service::Bark => (20, 60),
        };
        Limits { replies: None, rate: (parts, Duration::from_secs(seconds)) }
    }

    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError> {
        let (mut url, mut body) = (self.url()?, self.body(payload)?);
        self.sign(&mut url, &mut body, sending.db.clock().now())?;
        let request =
            Api::new(self.route.http.clone(), url.clone()).request_to(Method::POST, url)?;
        errors::judge(&self.address, &api::call(request.json(&body)).await?)
    }
}

impl Target {
    fn url(&self) -> Result<Url, SendError> {
        let parse = |url: &str| Url::parse(url).map_err(|why| SendError::Setup(why.to_string()));
        let url = parse(&self.address.endpoint)?;
        match &self.route.relay {
            Some(relay) if url.scheme() == "https" => {
                let relay = relay.as_str().trim_end_matches('/');
                parse(&format!("{relay}/{}", &url[Position::BeforeHost..]))
            }
            _ => Ok(url),
        }
    }

    fn body(&self, payload: Payload) -> Result<Value, SendError> {
        let text = match (payload, self.service()) {
            (Payload::Text(text), _) => text,
            (Payload::Image { content, .. }, Service::WeCom)
                if content.len() <= WECOM_IMAGE_BYTES =>
            {
                let (base64, md5) =
                    (BASE64_STANDARD.encode(content), hex::encode(Md5::digest(content)));
                return Ok(
                    json!({ "msgtype": "image", "image": { "base64": base64, "md5": md5 } }),
                );
            }
            _ => return Err(SendError::Unsupported),
        };
        let (key, title) = (&self.address.key, render::title(text));
        Ok(match self.service() {
            Service::Feishu => {
                let body = json!({ "elements": [{ "tag": "markdown", "content": text }] });
                json!({ "msg_type": "interactive", "card": { "schema": "2.0", "body": body } })
            }
            Service::WeCom => json!({ "msgtype": "markdown", "markdown": { "content": text } }),
            Service::DingTalk => {
                json!({ "msgtype": "markdown", "markdown": { "title": title, "text": text } })
            }
            Service::ServerChan => json!({ "title": title, "desp": text, "noip": 1 }),
            Service::PushPlus => {
                json!({ "token": key, "title": title, "content": text, "template": "markdown" })
            }
            Service::Bark => {
                json!({ "device_key": key, "title": PRODUCT, "body": text, "group": PRODUCT })
            }
        })
    }

    fn sign(&self, url: &mut Url, body: &mut Value, now: Timestamp) -> Result<(), SendError> {
        let Some(secret) = &self.address.secret else { return Ok(()) };
        if self.service() == Service::Feishu {
            let time = now.as_second().to_string();
            body["sign"] = mac(&format!("{time}\n{secret}"), "")?.into();
            body["timestamp"] = time.into();
        } else {
            let time = now.as_millisecond().to_string();
            let sign = mac(secret, &format!("{time}\n{secret}"))?;
            url.query_pairs_mut().append_pair("timestamp", &time).append_pair("sign", &sign);
        }
        Ok(())
    }
}

fn mac(key: &str, message: &str) -> Result<String, SendError> {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes())
        .map_err(|why| SendError::Setup(why.to_string()))?;
    Ok(BASE64_STANDARD.encode(mac.chain_update(message).finalize().into_bytes()))
}

/// In JSON as Go writes it, which also escapes HTML's characters.
fn escaped_size(text: &str) -> usize {
    let size = |c: char| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '<' | '>' | '&' | '\u{2028}' | '\u{2029}' | '\0'..' ' => 6,
        _ => c.len_utf8(),
    };
    text.chars().map(size).sum()
}

#[cfg(test)]
mod tests {
    use super::super::Address;
    use super::*;

    #[test]
    fn the_robots_signatures_match_the_recorded_vectors() {
        let Some(folder) = xclaw_testkit::recordings::folder("im") else { return };
        let file: Value =
            serde_json::from_slice(&std::fs::read(folder.join("vectors.json")).unwrap()).unwrap();
        let signed = |id: &str, pasted: &str, per_unit: i64| {
            let vectors = file["vectors"].as_array().unwrap();
            let vector = vectors.iter().find(|vector| vector["id"] == id).unwrap();
            let address =
                Address::recognise(pasted).unwrap().signed_with(vector["secret"].as_str());
            let target = crate::Targets::default().target("", &address.unwrap(), true);
            let time = api::number(&vector["timestamp"]).unwrap() * per_unit;
            let (mut url, mut body) = (target.url().unwrap(), json!({}));
            target.sign(&mut url, &mut body, Timestamp::from_millisecond(time).unwrap()).unwrap();
            (vector, url, body)
        };
        let feishu = "https://open.feishu.cn/open-apis/bot/v2/hook/abcdef";
        let (vector, _, body) = signed("feishu_group_robot_sign", feishu, 1000);
        assert_eq!(body, json!({ "timestamp": vector["timestamp"], "sign": vector["sign"] }));
        let dingtalk = "https://oapi.dingtalk.com/robot/send?access_token=abcdef";
        let (vector, url, _) = signed("dingtalk_sign", dingtalk, 1);
        let sign = url.as_str().split_once("&sign=").unwrap().1;
        assert_eq!(sign, vector["sign_percent_encoded"]);
    }
}
