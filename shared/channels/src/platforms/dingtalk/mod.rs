//! DingTalk's enterprise robot, over a webhook or DingTalk Stream.

mod errors;
mod event;
mod send;
mod stream;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use axum::response::Response;
use bytes::Bytes;
use reqwest::Method;
use serde_json::{Value, json};
use xclaw_core::Secret;
use xclaw_core::settings::SettingsError;

use crate::api::{self, Api, filled};
use crate::platform::Platform;
use crate::setup::Setup;
use crate::socket::Hangup;
use crate::token::TokenCache;
use crate::webhook::Request;
use crate::{Inbox, Media, Origin, SendError};

const BASE: &str = "https://api.dingtalk.com/";
const DOMAIN: &str = "dingtalk.com";
/// Files are kept in Alibaba Cloud's object store.
const FILE_DOMAINS: &[&str] = &[DOMAIN, "aliyuncs.com"];

struct DingTalk {
    api: Api,
    app_key: String,
    app_secret: Secret,
    robot_code: String,
    token: TokenCache,
}

pub(super) fn read(setup: &mut Setup) -> Result<Box<dyn Platform>, SettingsError> {
    setup.socket_mode()?;
    let app_key = setup.text("dingtalk_app_key")?;
    Ok(Box::new(DingTalk {
        api: setup.api(BASE)?,
        app_secret: setup.secret("dingtalk_app_secret")?,
        robot_code: setup.keys.text("dingtalk_robot_code")?.unwrap_or_else(|| app_key.clone()),
        app_key,
        token: TokenCache::default(),
    }))
}

#[async_trait]
impl Platform for DingTalk {
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response {
        webhook::receive(&self.app_secret, request, inbox).await
    }

    async fn listen(&self, inbox: &Inbox) -> Hangup {
        let Err(hangup) = self.stream(inbox).await;
        hangup
    }

    async fn download(&self, _origin: &Origin, media: &Media) -> Result<Bytes, SendError> {
        let body = json!({ "downloadCode": media.key, "robotCode": self.robot_code });
        let found = self.post(&["v1.0", "robot", "messageFiles", "download"], &body).await?;
        self.api.file_at(field(&found, "downloadUrl")?, FILE_DOMAINS).await
    }

    async fn check(&self) -> Result<String, SendError> {
        self.fetch_token().await?;
        // The IP list may not guard the token. No file has this code, so any other refusal is a pass.
        let body = json!({ "downloadCode": "check", "robotCode": self.robot_code });
        match self.post(&["v1.0", "robot", "messageFiles", "download"], &body).await {
            Err(error @ SendError::Setup(_)) => Err(error),
            _ => Ok("the app key and secret are accepted".into()),
        }
    }
}

impl DingTalk {
    async fn post(&self, path: &[&str], body: &Value) -> Result<Value, SendError> {
        let call = |token: Secret| async move {
            let request = self.api.request(Method::POST, path)?.json(body);
            errors::call(request.header("x-acs-dingtalk-access-token", token.expose())).await
        };
        self.token.with(|| self.fetch_token(), call).await
    }

    async fn fetch_token(&self) -> Result<(Secret, Duration), SendError> {
        let body = json!({ "appKey": self.app_key, "appSecret": self.app_secret.expose() });
        let request = self.api.request(Method::POST, &["v1.0", "oauth2", "accessToken"])?;
        let granted = errors::call(request.json(&body)).await.map_err(errors::of_credentials)?;
        let seconds = api::number(&granted["expireIn"]).and_then(|n| n.try_into().ok());
        let token = Secret::new(field(&granted, "accessToken")?);
        Ok((token, Duration::from_secs(seconds.unwrap_or_default())))
    }
}

fn field<'a>(reply: &'a Value, name: &str) -> Result<&'a str, SendError> {
    filled(&reply[name]).ok_or_else(|| SendError::passing(format!("DingTalk sent no `{name}`")))
}
