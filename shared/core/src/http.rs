//! The outbound HTTP client that every crate shares.

use std::error::Error as _;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::{Client, Method, Proxy, RequestBuilder, Response, redirect};
use url::{Host, Url};

use crate::limits::REPLY_BYTES;

/// A failed exchange. The text never holds the URL, whose query may carry a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    #[error("timed out")]
    Timeout,
    #[error("the reply is larger than {} MiB", REPLY_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Connection(String),
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Timeout;
        }
        let error = error.without_url();
        let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
        Self::Connection(root.map_or_else(|| error.to_string(), |root| format!("{error}: {root}")))
    }
}

/// Connection pools, built on first use. Clones share them. Redirects are never followed.
#[derive(Clone, Default)]
pub struct Http(Arc<Pools>);

#[derive(Default)]
struct Pools {
    proxy: Option<Url>,
    only_http1: bool,
    loopback: OnceLock<Result<Client, HttpError>>,
    outside: OnceLock<Result<Client, HttpError>>,
}

impl Http {
    /// Pools whose every request goes through `proxy`, whatever the environment says.
    pub fn through(proxy: Option<Url>) -> Self {
        Self(Arc::new(Pools { proxy, ..Pools::default() }))
    }

    /// Pools like these for opening WebSockets, which HTTP/2 cannot upgrade to.
    pub fn for_upgrades(&self) -> Self {
        Self(Arc::new(Pools { proxy: self.0.proxy.clone(), only_http1: true, ..Pools::default() }))
    }

    /// Starts a request. `HTTPS_PROXY` and its kin apply, except to this machine: a desktop proxy
    /// must not swallow calls to a local Ollama.
    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, HttpError> {
        let local = url.host().is_some_and(|host| is_loopback(&host));
        let pool = if local { &self.0.loopback } else { &self.0.outside };
        let client = pool.get_or_init(|| {
            let builder = Client::builder()
                .redirect(redirect::Policy::none())
                .connect_timeout(Duration::from_secs(10));
            let builder = if self.0.only_http1 { builder.http1_only() } else { builder };
            let builder = match &self.0.proxy {
                Some(proxy) => builder.proxy(Proxy::all(proxy.clone())?),
                None if local => builder.no_proxy(),
                None => builder,
            };
            Ok(builder.build()?)
        });
        Ok(client.as_ref().map_err(Clone::clone)?.request(method, url))
    }
}

/// Whether `host` can only mean this machine.
pub fn is_loopback<S: AsRef<str>>(host: &Host<S>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref().eq_ignore_ascii_case("localhost"),
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
    }
}

/// Reads a whole reply, up to the limit for outside services.
pub async fn read_body(mut response: Response) -> Result<Vec<u8>, HttpError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > REPLY_BYTES {
            return Err(HttpError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
