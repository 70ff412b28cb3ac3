//! Calls to a platform's HTTP API.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::Value;
use url::Url;
use xclaw_core::http::{Http, read_body};
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::text;

use crate::SendError;

const CALL_TIME: Duration = Duration::from_secs(15);
const DOWNLOAD_TIME: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Api {
    http: Http,
    base: Url,
}

impl Api {
    pub(crate) fn new(http: Http, base: Url) -> Self {
        Self { http, base }
    }

    pub(crate) fn base(&self) -> &Url {
        &self.base
    }

    pub(crate) fn http(&self) -> &Http {
        &self.http
    }

    /// A request to `path` under the base. Each segment is escaped, so an id stays one segment.
    pub(crate) fn request(
        &self,
        method: Method,
        path: &[&str],
    ) -> Result<RequestBuilder, SendError> {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        self.request_to(method, url)
    }

    /// The caller has checked that `url` is one to follow.
    pub(crate) fn request_to(&self, method: Method, url: Url) -> Result<RequestBuilder, SendError> {
        Ok(self.http.request(method, url)?.timeout(CALL_TIME))
    }

    /// Whether an address that came in a message or a reply may be called: it is at the base's
    /// origin, or HTTPS at or under one of `domains`.
    pub(crate) fn trusts(&self, url: &Url, domains: &[&str]) -> bool {
        let under = |host: &str, domain: &str| {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let listed = url.domain().is_some_and(|host| domains.iter().any(|d| under(host, d)));
        url.origin() == self.base.origin() || (url.scheme() == "https" && listed)
    }
}

/// A JSON reply of any status. The caller judges it by the code inside.
pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub json: Value,
}

impl Reply {
    /// The error for a reply whose own code means nothing more precise. `said` is that code and its words.
    pub(crate) fn failure(&self, said: String) -> SendError {
        failure(self.status, &self.headers, said)
    }

    /// The error for a reply that has no result code.
    pub(crate) fn without_code(&self) -> SendError {
        match self.status.is_success() {
            true => foreign(),
            false => self.failure(format!("HTTP {} with no result code", self.status)),
        }
    }
}

/// Reads the reply as JSON, whatever its content type.
pub(crate) async fn call(request: RequestBuilder) -> Result<Reply, SendError> {
    read(request.send().await?).await
}

/// Succeeds if `reply` has the `field` by which its platform says that a message has arrived.
pub(crate) fn confirm(reply: &Value, field: &str) -> Result<(), SendError> {
    if reply[field].is_null() { Err(foreign()) } else { Ok(()) }
}

/// A gateway or a proxy may answer 200 with JSON of its own.
fn foreign() -> SendError {
    SendError::passing("the reply does not say whether the call worked")
}

/// What a download gave: the file, or the JSON that a platform sends in its place.
pub(crate) enum Fetched {
    File(Bytes),
    Error(Reply),
}

/// A successful reply is the file, even if it is JSON: some platforms put errors there too.
pub(crate) async fn fetch(request: RequestBuilder) -> Result<Fetched, SendError> {
    let mut response = request.timeout(DOWNLOAD_TIME).send().await?;
    if !response.status().is_success() {
        return read(response).await.map(Fetched::Error);
    }
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if content.len() + chunk.len() > UPLOAD_BYTES {
            return Err(SendError::TooLarge);
        }
        content.extend_from_slice(&chunk);
    }
    Ok(Fetched::File(content.into()))
}

async fn read(response: Response) -> Result<Reply, SendError> {
    let (status, headers) = (response.status(), response.headers().clone());
    let body = read_body(response).await?;
    match serde_json::from_slice(&body) {
        Ok(json) => Ok(Reply { status, headers, json }),
        // A gateway's page, most likely.
        Err(_) if status.is_success() => Err(SendError::passing("the reply is not JSON")),
        Err(_) => Err(failure(status, &headers, format!("HTTP {status}"))),
    }
}

fn failure(status: StatusCode, headers: &HeaderMap, said: String) -> SendError {
    let why = text::abridge(&said, 300).into_owned();
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        let wait = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        return SendError::Passing { why, wait: wait.map(Duration::from_secs) };
    }
    SendError::Refused(why)
}

/// A whole number that a platform may send as a string.
pub(crate) fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// A string that is there and not empty.
pub(crate) fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
