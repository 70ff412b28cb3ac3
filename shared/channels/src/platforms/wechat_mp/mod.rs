//! A WeChat Official Account (公众号).

mod passive;
mod send;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use axum::response::Response;
use bytes::Bytes;
use reqwest::Method;
use url::Url;
use xclaw_core::settings::SettingsError;
use xclaw_core::{OwnerId, Secret};

use self::send::App;
use super::wx::client::Client;
use super::wx::envelope::Envelope;
use super::wx::message::PICTURE_URL;
use crate::api::Api;
use crate::platform::Platform;
use crate::setup::Setup;
use crate::webhook::Request;
use crate::{Inbox, Media, Origin, SendError};

const NAME: &str = "wechat_mp";

struct WeChat {
    app_id: String,
    token: Secret,
    /// `None` in plain mode.
    envelope: Option<Envelope>,
    api: Api,
    /// `None` if the settings leave only passive replies.
    client: Option<Client<App>>,
    /// How long one delivery waits for a passive reply.
    patience: Duration,
}

pub(super) fn read(setup: &mut Setup) -> Result<Box<dyn Platform>, SettingsError> {
    let app_id = setup.keys.text("wechat_mp_app_id")?.unwrap_or_default();
    let secret = setup.keys.secret("wechat_mp_app_secret")?;
    let passive = setup.keys.flag("wechat_mp_passive")?.unwrap_or(false);
    let app = secret.filter(|_| !passive).map(|secret| App { id: app_id.clone(), secret });
    let envelope = Envelope::read(setup, "wechat_mp_encoding_aes_key", &app_id)?;
    if app.is_some() || envelope.is_some() {
        setup.require("wechat_mp_app_id", !app_id.is_empty())?;
    }
    let api = setup.api("https://api.weixin.qq.com")?;
    let patience = setup.keys.number("wechat_mp_passive_wait_ms", 100..=4500)?.unwrap_or(3500);
    Ok(Box::new(WeChat {
        app_id,
        token: setup.secret("wechat_mp_token")?,
        envelope,
        client: app.map(|app| Client::new(api.clone(), app)),
        api,
        patience: Duration::from_millis(patience),
    }))
}

#[async_trait]
impl Platform for WeChat {
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        match request.method == Method::POST {
            true => self.take_delivery(request, inbox).await,
            false => self.shake_hands(request),
        }
    }

    async fn download(&self, origin: &Origin, media: &Media) -> Result<Bytes, SendError> {
        if let Some(client) = &self.client {
            match client.download(&media.key).await {
                Err(send::NO_SUCH_RIGHT) => {}
                outcome => return outcome,
            }
        }
        // WeChat gives an `http:` address, and serves the same over TLS.
        let given = origin.detail(PICTURE_URL).unwrap_or_default();
        let url = [given, &given.replacen("http:", "https:", 1)]
            .into_iter()
            .filter_map(|url| Url::parse(url).ok())
            .find(|url| self.api.trusts(url, &["qpic.cn"]))
            .ok_or_else(|| SendError::Refused("the picture is not on WeChat's hosts".into()))?;
        Client::<App>::fetch(self.api.request_to(Method::GET, url)?).await
    }

    async fn show_life(&self, to: &OwnerId, _: &Origin) -> Result<(), SendError> {
        match &self.client {
            Some(client) => send::show_typing(client, to).await,
            None => Ok(()),
        }
    }

    fn cannot_push(&self, _: bool) -> Option<&'static str> {
        Some(match self.client {
            Some(_) => {
                "公众号最多只能在你发言后的 48 小时内发 5 条消息（未认证的账号不能），其余要等你下次发言时补发"
            }
            None => "这个公众号只能被动回复，消息要等你下次发言时补发",
        })
    }

    async fn check(&self) -> Result<String, SendError> {
        let Some(client) = &self.client else {
            return Ok("passive replies only, which need no access token".into());
        };
        client.token().await?;
        Ok("it gives this address an access token; an account without the customer-service API \
            should set `wechat_mp_passive`"
            .into())
    }
}
