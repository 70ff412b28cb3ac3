//! Calls to the open platform, with the tenant's access token.

use std::time::Duration;

use bytes::Bytes;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use url::Url;
use xclaw_core::Secret;

use super::errors;
use crate::SendError;
use crate::api::{self, Api, Fetched, Reply};
use crate::token::TokenCache;

const PREFIX: &str = "open-apis";

pub(super) struct Client {
    pub api: Api,
    app_id: String,
    app_secret: Secret,
    token: TokenCache,
}

impl Client {
    /// The documentation gives the base with its prefix, and the long connection needs it without.
    pub(super) fn new(api: Api, app_id: String, app_secret: Secret) -> Self {
        let mut base = api.base().clone();
        if let Some(root) = api.base().path().trim_end_matches('/').strip_suffix(PREFIX) {
            base.set_path(root);
        }
        let api = Api::new(api.http().clone(), base);
        Self { api, app_id, app_secret, token: TokenCache::default() }
    }

    /// The body of a reply that says it succeeded.
    pub(super) async fn call(
        &self,
        method: Method,
        path: &[&str],
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value, SendError> {
        errors::judge(self.ask(method, path, fill).await?)
    }

    /// The reply, whatever it says, unless it is about the token.
    pub(super) async fn ask(
        &self,
        method: Method,
        path: &[&str],
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Reply, SendError> {
        let (method, fill) = (&method, &fill);
        let call = |token: Secret| async move {
            let request = self.request(method.clone(), path)?.bearer_auth(token.expose());
            let reply = api::call(fill(request)).await?;
            match errors::of(&reply) {
                error @ SendError::Token(_) => Err(error),
                _ => Ok(reply),
            }
        };
        self.token.with(|| self.fetch_token(), call).await
    }

    pub(super) async fn download(&self, path: &[&str], kind: &str) -> Result<Bytes, SendError> {
        let call = |token: Secret| async move {
            let request = self.request(Method::GET, path)?.query(&[("type", kind)]);
            match api::fetch(request.bearer_auth(token.expose())).await? {
                Fetched::File(content) => Ok(content),
                Fetched::Error(reply) => Err(errors::of(&reply)),
            }
        };
        self.token.with(|| self.fetch_token(), call).await
    }

    /// An address for one long connection, and its `ClientConfig`.
    pub(super) async fn endpoint(&self) -> Result<(Url, Value), SendError> {
        let body = json!({ "AppID": self.app_id, "AppSecret": self.app_secret.expose() });
        let request = self.api.request(Method::POST, &["callback", "ws", "endpoint"])?;
        let reply = errors::judge(api::call(request.json(&body)).await?)?;
        let url = reply["data"]["URL"].as_str().and_then(|url| Url::parse(url).ok());
        let url = url.ok_or_else(|| SendError::passing("no address to connect to was given"))?;
        Ok((url, reply["data"]["ClientConfig"].clone()))
    }

    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder, SendError> {
        self.api.request(method, &[&[PREFIX], path].concat())
    }

    async fn fetch_token(&self) -> Result<(Secret, Duration), SendError> {
        let body = json!({ "app_id": self.app_id, "app_secret": self.app_secret.expose() });
        let path = ["auth", "v3", "tenant_access_token", "internal"];
        let reply = api::call(self.request(Method::POST, &path)?.json(&body)).await;
        let reply = reply.and_then(errors::judge).map_err(|error| match error {
            SendError::Refused(said) => SendError::Setup(format!(
                "no access token was given ({said}); check `feishu_app_id`, `feishu_app_secret` \
                 and, for Lark, `feishu_base_url`"
            )),
            error => error,
        })?;
        let token = reply["tenant_access_token"].as_str();
        let token = token.ok_or_else(|| SendError::passing("the reply holds no access token"))?;
        let seconds = api::number(&reply["expire"]).and_then(|seconds| seconds.try_into().ok());
        Ok((Secret::new(token), Duration::from_secs(seconds.unwrap_or(0))))
    }
}
