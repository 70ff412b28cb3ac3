//! QQ's official bot, over a webhook or the WebSocket gateway.
//!
//! It shows no sign of life, because the typing indicator counts as one of a message's few replies.

mod errors;
mod event;
mod gateway;
mod send;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use axum::response::Response;
use bytes::Bytes;
use reqwest::Method;
use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use xclaw_core::Secret;
use xclaw_core::settings::SettingsError;

use self::errors::Failure;
use crate::api::{self, Api, filled};
use crate::platform::Platform;
use crate::setup::Setup;
use crate::socket::Hangup;
use crate::token::TokenCache;
use crate::webhook::Request;
use crate::{Inbox, Media, Origin, SendError};

const FILE_DOMAINS: &[&str] = &["qq.com", "qq.com.cn", "qpic.cn", "ugcimg.cn"];

struct Qq {
    api: Api,
    app_id: String,
    app_secret: Secret,
    key: ed25519_dalek::SigningKey,
    markdown: bool,
    token: TokenCache,
    session: Mutex<Option<gateway::Session>>,
}

pub(super) fn read(setup: &mut Setup) -> Result<Box<dyn Platform>, SettingsError> {
    setup.socket_mode()?;
    let (app_id, app_secret) = (setup.text("qq_app_id")?, setup.secret("qq_app_secret")?);
    Ok(Box::new(Qq {
        api: setup.api("https://api.bot.qq.com")?,
        key: webhook::key(&app_secret),
        app_id,
        app_secret,
        markdown: setup.keys.flag("qq_markdown")?.unwrap_or(true),
        token: TokenCache::default(),
        session: Mutex::default(),
    }))
}

#[async_trait]
impl Platform for Qq {
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        webhook::receive(&self.key, request, inbox).await
    }

    async fn listen(&self, inbox: &Inbox) -> Hangup {
        let Err(hangup) = self.attend(&mut *self.session.lock().await, inbox).await;
        hangup
    }

    async fn download(&self, _origin: &Origin, media: &Media) -> Result<Bytes, SendError> {
        self.api.file_at(&media.key, FILE_DOMAINS).await
    }

    async fn check(&self) -> Result<String, SendError> {
        // A token is given to any address, so it takes a second call to meet the IP list.
        match self.call(&["gateway"], None).await.map_err(SendError::from) {
            // A bot that uses a webhook may be denied the gateway.
            Ok(_) | Err(SendError::Refused(_)) => Ok("the app id and secret are accepted".into()),
            Err(error) => Err(error),
        }
    }
}

impl Qq {
    /// A POST of `body`, or a GET without one.
    async fn call(&self, path: &[&str], body: Option<&Value>) -> Result<Value, Failure> {
        let call = |token: Secret| async move {
            let request = match body {
                Some(body) => self.api.request(Method::POST, path)?.json(body),
                None => self.api.request(Method::GET, path)?,
            };
            let reply = api::call(request.header(AUTHORIZATION, credential(&token))).await?;
            match errors::judge(reply) {
                Err(Failure::Other(error)) => Err(error),
                outcome => Ok(outcome),
            }
        };
        self.token.with(|| self.fetch_token(), call).await?
    }

    async fn fetch_token(&self) -> Result<(Secret, Duration), SendError> {
        let body = json!({ "appId": self.app_id, "clientSecret": self.app_secret.expose() });
        let request = self.api.request(Method::POST, &["app", "getAppAccessToken"])?.json(&body);
        let granted = errors::judge(api::call(request).await?).map_err(Failure::of_credentials)?;
        let token = filled(&granted["access_token"]).map(Secret::new);
        let seconds = api::number(&granted["expires_in"]).and_then(|n| n.try_into().ok());
        let lifetime = Duration::from_secs(seconds.unwrap_or_default());
        Ok((token.ok_or_else(|| SendError::passing("QQ sent no token"))?, lifetime))
    }
}

fn credential(token: &Secret) -> String {
    format!("QQBot {}", token.expose())
}
