//! An API that takes its token in the query, and puts an `errcode` inside HTTP 200.

use std::time::Duration;

use bytes::Bytes;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use xclaw_core::{Secret, text};

use crate::SendError;
use crate::api::{self, Api, Fetched, Reply};
use crate::token::TokenCache;

/// Where the two platforms differ.
pub(crate) trait Account: Send + Sync {
    /// What every path starts with, under the base.
    const ROOT: &'static [&'static str];

    fn token_request(&self, api: &Api) -> Result<RequestBuilder, SendError>;

    /// What a code of this platform's own means.
    fn error(code: i64, said: String) -> SendError;
}

pub(crate) struct Client<A> {
    api: Api,
    account: A,
    tokens: TokenCache,
}

impl<A: Account> Client<A> {
    pub(crate) fn new(api: Api, account: A) -> Self {
        Self { api, account, tokens: TokenCache::default() }
    }

    pub(crate) async fn token(&self) -> Result<Secret, SendError> {
        self.tokens.get(|| self.fetch_token(), None).await
    }

    pub(crate) async fn post(&self, path: &[&str], body: &Value) -> Result<Value, SendError> {
        self.call(Method::POST, path, |request| request.json(body)).await
    }

    pub(crate) async fn call(
        &self,
        method: Method,
        path: &[&str],
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value, SendError> {
        let call = |token: Secret| {
            let request = self.request(method.clone(), path, &token).map(&fill);
            async { Self::judge(api::call(request?).await?) }
        };
        self.tokens.with(|| self.fetch_token(), call).await
    }

    /// `kind` is `image` or `file`. Returns the media id.
    pub(crate) async fn upload(
        &self,
        kind: &str,
        name: &str,
        content: &Bytes,
    ) -> Result<String, SendError> {
        let fill = |request: RequestBuilder| {
            let part = Part::stream_with_length(content.clone(), content.len() as u64);
            let form = Form::new().part("media", part.file_name(name.to_owned()));
            request.query(&[("type", kind)]).multipart(form)
        };
        let reply = self.call(Method::POST, &["media", "upload"], fill).await?;
        let id = reply["media_id"].as_str().map(str::to_owned);
        id.ok_or_else(|| SendError::Refused("the upload got no media id".into()))
    }

    pub(crate) async fn download(&self, media_id: &str) -> Result<Bytes, SendError> {
        let call = |token: Secret| async move {
            let request = self.request(Method::GET, &["media", "get"], &token)?;
            Self::fetch(request.query(&[("media_id", media_id)])).await
        };
        self.tokens.with(|| self.fetch_token(), call).await
    }

    pub(crate) async fn fetch(request: RequestBuilder) -> Result<Bytes, SendError> {
        match api::fetch(request).await? {
            Fetched::File(content) => {
                Self::check_code(&serde_json::from_slice(&content).unwrap_or_default())?;
                Ok(content)
            }
            Fetched::Error(reply) => Err(reply.failure(format!("HTTP {}", reply.status))),
        }
    }

    fn request(
        &self,
        method: Method,
        path: &[&str],
        token: &Secret,
    ) -> Result<RequestBuilder, SendError> {
        let request = self.api.request(method, &[A::ROOT, path].concat())?;
        Ok(request.query(&[("access_token", token.expose())]))
    }

    async fn fetch_token(&self) -> Result<(Secret, Duration), SendError> {
        let reply = api::call(self.account.token_request(&self.api)?).await?;
        let json = Self::judge(reply).map_err(|error| match error {
            SendError::Passing { .. } | SendError::Setup(_) => error,
            _ => {
                SendError::Setup(format!("no access token ({error}); check the id and the secret"))
            }
        })?;
        let token = json["access_token"].as_str();
        let token = token.ok_or_else(|| SendError::passing("the reply has no access token"))?;
        let seconds = api::number(&json["expires_in"]).and_then(|it| it.try_into().ok());
        Ok((Secret::new(token), Duration::from_secs(seconds.unwrap_or_default())))
    }

    fn judge(reply: Reply) -> Result<Value, SendError> {
        if !reply.status.is_success() {
            return Err(reply.failure(format!("HTTP {}", reply.status)));
        }
        Self::check_code(&reply.json)?;
        Ok(reply.json)
    }

    fn check_code(json: &Value) -> Result<(), SendError> {
        let Some(code) = api::number(&json["errcode"]).filter(|code| *code != 0) else {
            return Ok(());
        };
        let words = text::abridge(json["errmsg"].as_str().unwrap_or_default(), 300);
        // WeCom ends its words with the address of a help page.
        let words = words.split(", more info at").next().unwrap_or_default();
        let said = format!("error {code}: {words}");
        Err(match code {
            -1 | 45009 => SendError::passing(said),
            40014 | 42001 => SendError::Token(said),
            _ => A::error(code, said),
        })
    }
}
