//! Which service a pasted URL or key belongs to, and where its messages are posted.

use serde::{Deserialize, Serialize};
use url::Url;
use xclaw_core::{Secret, text};

const FEISHU_PATH: &str = "/open-apis/bot/v2/hook/";
const BARK_HOST: &str = "api.day.app";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    Feishu,
    WeCom,
    DingTalk,
    ServerChan,
    PushPlus,
    Bark,
}

impl Service {
    /// As people call it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Feishu => "飞书群机器人",
            Self::WeCom => "企业微信群机器人",
            Self::DingTalk => "钉钉群机器人",
            Self::ServerChan => "Server酱",
            Self::PushPlus => "PushPlus",
            Self::Bark => "Bark",
        }
    }

    fn at(host: &str) -> Option<Self> {
        match host {
            "open.feishu.cn" | "open.larksuite.com" => Some(Self::Feishu),
            "qyapi.weixin.qq.com" => Some(Self::WeCom),
            "oapi.dingtalk.com" => Some(Self::DingTalk),
            "sctapi.ftqq.com" => Some(Self::ServerChan),
            "www.pushplus.plus" | "pushplus.plus" => Some(Self::PushPlus),
            BARK_HOST => Some(Self::Bark),
            _ => host.ends_with(".push.ft07.com").then_some(Self::ServerChan),
        }
    }

    /// The robots' keys are left out: Feishu's and WeCom's look alike.
    fn of_key(key: &str) -> Option<Self> {
        match key.len() {
            _ if !key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-') => None,
            22 => Some(Self::Bark),
            _ if key.starts_with("SCT") || key.starts_with("sctp") => Some(Self::ServerChan),
            32 if key.bytes().all(|b| b.is_ascii_hexdigit()) => Some(Self::PushPlus),
            _ => None,
        }
    }

    fn key_in(self, url: &Url) -> Option<String> {
        let parameter = |name| url.query_pairs().find(|(key, _)| key == name).map(|it| it.1.into());
        let mut segments = url.path_segments()?.filter(|segment| !segment.is_empty());
        let key = match self {
            Self::WeCom => return parameter("key"),
            Self::DingTalk => return parameter("access_token"),
            Self::PushPlus => return parameter("token"),
            Self::Feishu => url.path().split_once(FEISHU_PATH)?.1.trim_end_matches('/'),
            Self::ServerChan => segments.next_back()?.strip_suffix(".send")?,
            // The app's copy button adds a sample text after the key.
            Self::Bark if url.domain() == Some(BARK_HOST) => segments.next()?,
            Self::Bark => segments.next_back()?,
        };
        Some(key.into())
    }

    /// Built from the key alone, so that nobody can reach another API on the same host.
    fn endpoint(self, host: &str, key: &str) -> Option<String> {
        Some(match self {
            Self::Feishu => format!("https://{host}{FEISHU_PATH}{key}"),
            Self::WeCom => format!("https://{host}/cgi-bin/webhook/send?key={key}"),
            Self::DingTalk => format!("https://{host}/robot/send?access_token={key}"),
            Self::PushPlus => "https://www.pushplus.plus/send".into(),
            Self::Bark => format!("https://{BARK_HOST}/push"),
            Self::ServerChan => match key.strip_prefix("sctp") {
                Some(rest) => {
                    let user: u64 = rest.split_once('t')?.0.parse().ok()?;
                    format!("https://{user}.push.ft07.com/send/{key}.send")
                }
                None => format!("https://sctapi.ftqq.com/{key}.send"),
            },
        })
    }
}

/// It holds the key, and so has no `Debug`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Address {
    pub service: Service,
    pub endpoint: String,
    pub key: String,
    pub secret: Option<String>,
}

impl Address {
    /// Takes HTTPS on the services' own hosts only.
    pub(super) fn recognise(pasted: &str) -> Option<Self> {
        let pasted = pasted.trim_matches(|c: char| c.is_whitespace() || "<>\"'“”`。，".contains(c));
        let (service, host, key) = match Url::parse(pasted) {
            Ok(url) => {
                let is_plain =
                    url.scheme() == "https" && url.port().is_none() && url.username().is_empty();
                let host = url.domain().filter(|_| is_plain)?;
                let service = Service::at(host)?;
                (service, host.to_owned(), service.key_in(&url)?)
            }
            Err(_) => (Service::of_key(pasted)?, String::new(), pasted.to_owned()),
        };
        Self::new(service, service.endpoint(&host, &key)?, key)
    }

    /// `service` on a host of the operator's choosing.
    pub(super) fn hosted(service: Service, url: &str) -> Option<Self> {
        let mut url =
            Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let key = service.key_in(&url)?;
        if service == Service::Bark {
            url.path_segments_mut().ok()?.pop_if_empty().pop().push("push");
        }
        Self::new(service, url.into(), key)
    }

    fn new(service: Service, endpoint: String, key: String) -> Option<Self> {
        let is_key = (6..=128).contains(&key.len())
            && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        is_key.then_some(Self { service, endpoint, key, secret: None })
    }

    /// `None` if the service does not sign, or `secret` cannot be one.
    pub(super) fn signed_with(self, secret: Option<&str>) -> Option<Self> {
        let Some(secret) = secret.map(str::trim).filter(|secret| !secret.is_empty()) else {
            return Some(self);
        };
        let signs = matches!(self.service, Service::Feishu | Service::DingTalk);
        (signs && secret.len() <= 256).then(|| Self { secret: Some(secret.into()), ..self })
    }

    /// Enough of the key to tell two apart.
    pub(super) fn masked(&self) -> String {
        let shown = (self.key.len() / 5).min(4);
        format!("…{}", text::split_at_char(&self.key, self.key.len() - shown).1)
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = Secret> {
        let password = Url::parse(&self.endpoint).ok().and_then(|url| Some(url.password()?.into()));
        [Some(self.key.clone()), self.secret.clone(), password]
            .into_iter()
            .flatten()
            .map(Secret::new)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn endpoint(pasted: &str) -> Option<String> {
        Address::recognise(pasted).map(|address| address.endpoint)
    }

    #[test]
    fn what_people_paste_leads_to_the_services_endpoint() {
        let lark = "https://open.larksuite.com/open-apis/bot/v2/hook/0a1b-2c3d";
        let third = "https://42.push.ft07.com/send/sctp42tabc-def.send";
        for (pasted, expected) in [
            (&*format!(" <{lark}>\n"), lark),
            ("sctp42tabc-def", third),
            (third, third),
            ("SCT1Tabcdef", "https://sctapi.ftqq.com/SCT1Tabcdef.send"),
            ("https://api.day.app/abcdefgh/推送内容?sound=bell", "https://api.day.app/push"),
            (&"k".repeat(22), "https://api.day.app/push"),
            (&"0f".repeat(16), "https://www.pushplus.plus/send"),
            (
                "https://qyapi.weixin.qq.com/cgi-bin/user/delete?key=abcdef&userid=1",
                "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=abcdef",
            ),
        ] {
            assert_eq!(endpoint(pasted).as_deref(), Some(expected));
        }
    }

    #[test]
    fn anything_else_is_not_recognised() {
        for pasted in [
            "http://api.day.app/abcdefgh",
            "https://api.day.app:8443/abcdefgh",
            "https://api.day.app.example.com/abcdefgh",
            "https://api.day.app@example.com/abcdefgh",
            "https://example.com/api.day.app/abcdefgh",
            "https://oapi.dingtalk.com/robot/send?access_token=abcdef%26x=1",
            "https://oapi.dingtalk.com/robot/send",
            "sctpexample-t-abcdef",
            "693a91f6-7aoc-4bc4-97a0-0ec2sifa5aaa",
            "",
        ] {
            assert_eq!(endpoint(pasted), None, "{pasted}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn nothing_pasted_leaves_the_services_hosts(
            pasted in "(https://(api\\.day\\.app/|[a-z]\\.push\\.ft07\\.com/)|SCT|sctp[0-9]?)\
                       [a-t0-9]{0,9}[/@.#?:中\\\\]?[a-t0-9]{0,9}(\\.send)?"
        ) {
            if let Some(address) = Address::recognise(&pasted) {
                let url = Url::parse(&address.endpoint).unwrap();
                prop_assert_eq!(Service::at(url.domain().unwrap()), Some(address.service));
                prop_assert!(!address.masked().contains(&address.key));
            }
        }
    }
}
