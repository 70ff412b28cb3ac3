//! WeCom (企业微信): a company's self-built app, which members talk to one to one.

mod send;

use async_trait::async_trait;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use reqwest::{Method, StatusCode};
use tokio::time::Instant;
use xclaw_core::Secret;
use xclaw_core::settings::SettingsError;

use self::send::Corp;
use super::wx::client::Client;
use super::wx::envelope::Envelope;
use super::wx::{message, provoke_retry};
use crate::platform::Platform;
use crate::setup::Setup;
use crate::webhook::{Request, forbidden, malformed};
use crate::{Inbox, Media, Origin, SendError};

struct WeCom {
    token: Secret,
    envelope: Envelope,
    client: Client<Corp>,
    agent: u32,
    markdown: bool,
}

pub(super) fn read(setup: &mut Setup) -> Result<Box<dyn Platform>, SettingsError> {
    let corp = Corp { id: setup.text("wecom_corp_id")?, secret: setup.secret("wecom_secret")? };
    let agent = setup.keys.number("wecom_agent_id", 0..=u32::MAX)?;
    setup.require("wecom_agent_id", agent.is_some())?;
    let envelope = Envelope::read(setup, "wecom_encoding_aes_key", &corp.id)?;
    setup.require("wecom_encoding_aes_key", envelope.is_some())?;
    Ok(Box::new(WeCom {
        token: setup.secret("wecom_token")?,
        envelope: envelope.unwrap_or_default(),
        client: Client::new(setup.api("https://qyapi.weixin.qq.com/cgi-bin")?, corp),
        agent: agent.unwrap_or_default(),
        markdown: setup.keys.flag("wecom_markdown")?.unwrap_or(true),
    }))
}

#[async_trait]
impl Platform for WeCom {
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        if request.method != Method::POST {
            let sealed = request.query("echostr").unwrap_or_default().replace(' ', "+");
            let echo = self.envelope.verified(&self.token, request, &sealed);
            return echo.map_or_else(forbidden, |echo| {
                String::from_utf8_lossy(&echo).into_owned().into_response()
            });
        }
        let arrived = Instant::now();
        let fields = match self.envelope.message(&self.token, request) {
            Ok(fields) => fields,
            Err(why) => return forbidden(why),
        };
        let mut message = match message::read("wecom", &fields, inbox.now()) {
            Ok(Some(message)) if send::is_one_member(&message.chat) => message,
            Ok(Some(_)) => return malformed("its sender is not one member"),
            Ok(None) => return StatusCode::OK.into_response(),
            Err(why) => return malformed(why),
        };
        // A user id has no case, so one member must not become two owners.
        message.chat.make_ascii_lowercase();
        message.sender.make_ascii_lowercase();
        match inbox.enqueue(message).await {
            Ok(()) => StatusCode::OK.into_response(),
            Err(_) => provoke_retry(arrived).await,
        }
    }

    async fn download(&self, _: &Origin, media: &Media) -> Result<Bytes, SendError> {
        self.client.download(&media.key).await
    }

    /// A token is given to any address, so only a call with it tries the IP list.
    fn ignores_case(&self) -> bool {
        true
    }

    async fn check(&self) -> Result<String, SendError> {
        let fill = |request: reqwest::RequestBuilder| request.query(&[("agentid", self.agent)]);
        let app = self.client.call(Method::GET, &["agent", "get"], fill).await?;
        Ok(format!("the app {} takes calls from this address", app["name"]))
    }
}
