//! One request to one host, and the memory of which hosts are failing.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderName, REFERER, USER_AGENT};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;
use xclaw_core::Clock;
use xclaw_core::http::{Http, HttpError, read_body};
use xclaw_core::metrics::Metric;

use crate::SourceError;
use crate::pace::Pacer;

const TIMEOUT: Duration = Duration::from_secs(4);
const REST: Duration = Duration::from_secs(60);
/// Tencent answers "no match" to clients that do not look like a browser.
const BROWSER: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                       (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/// The unit that fails and is rested: one vendor's hosts are blocked apart from each other.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    pub name: &'static str,
    pub referer: &'static str,
    pub encoding: &'static encoding_rs::Encoding,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    /// The body of a success, unless it is empty or a web page.
    pub(crate) fn text(&self) -> Result<&str, SourceError> {
        match self.body.trim() {
            _ if !self.status.is_success() => Err(SourceError::Status(self.status.as_u16())),
            "" => Err(SourceError::Empty),
            page if page.starts_with('<') => Err(SourceError::Html),
            text => Ok(text),
        }
    }
}

pub(crate) struct Fetcher {
    http: Http,
    relay: Option<Url>,
    clock: Arc<dyn Clock>,
    pacer: Pacer,
    resting_until: Mutex<HashMap<&'static str, Timestamp>>,
    /// Kept for a [`Probe`](crate::Probe) alone.
    pub outcomes: Option<Mutex<Outcomes>>,
}

/// For each host that was asked, its first failure if it had one.
pub(crate) type Outcomes = BTreeMap<&'static str, Result<(), SourceError>>;

impl Fetcher {
    pub(crate) fn new(http: Http, relay: Option<Url>, clock: Arc<dyn Clock>) -> Self {
        let (pacer, resting_until) = (Pacer::default(), Mutex::default());
        Self { http, relay, clock, pacer, resting_until, outcomes: None }
    }

    /// Whether `host` failed lately, and so should be asked last.
    pub(crate) fn is_resting(&self, host: Host) -> bool {
        self.rests().get(host.name).is_some_and(|until| self.clock.now() < *until)
    }

    /// Gets `target`, an encoded path and query. A reply that `read` rejects rests the host like
    /// any other failure.
    pub(crate) async fn get<T>(
        &self,
        host: Host,
        target: &str,
        read: impl FnOnce(&str) -> Result<T, SourceError>,
    ) -> Result<T, SourceError> {
        self.get_with(host, target, &[], |reply| read(reply.text()?)).await
    }

    /// Like [`Self::get`], with more request `headers`. `read` sees the reply whatever its status.
    pub(crate) async fn get_with<T>(
        &self,
        host: Host,
        target: &str,
        headers: &[(HeaderName, &str)],
        read: impl FnOnce(&Reply) -> Result<T, SourceError>,
    ) -> Result<T, SourceError> {
        self.exchange(host, target, headers, None, read).await
    }

    /// Like [`Self::get`], for a host that takes its query as JSON.
    pub(crate) async fn post<T>(
        &self,
        host: Host,
        target: &str,
        json: &Value,
        read: impl FnOnce(&str) -> Result<T, SourceError>,
    ) -> Result<T, SourceError> {
        self.exchange(host, target, &[], Some(json), |reply| read(reply.text()?)).await
    }

    async fn exchange<T>(
        &self,
        host: Host,
        target: &str,
        headers: &[(HeaderName, &str)],
        json: Option<&Value>,
        read: impl FnOnce(&Reply) -> Result<T, SourceError>,
    ) -> Result<T, SourceError> {
        self.pacer.wait(host.name).await?;
        let result =
            self.download(host, target, headers, json).await.and_then(|reply| read(&reply));
        self.note(host, result.as_ref().err());
        result
    }

    fn note(&self, host: Host, failure: Option<&SourceError>) {
        match failure {
            None => self.rests().remove(host.name),
            Some(error) => {
                tracing::warn!(host = host.name, %error, "a market source failed");
                Metric::SourceFailures.record(1);
                self.rests().insert(host.name, self.clock.after(REST))
            }
        };
        if let Some(outcomes) = &self.outcomes {
            let mut outcomes = outcomes.lock().unwrap_or_else(PoisonError::into_inner);
            let outcome = outcomes.entry(host.name).or_insert(Ok(()));
            if let (Ok(()), Some(error)) = (&*outcome, failure) {
                *outcome = Err(error.clone());
            }
        }
    }

    async fn download(
        &self,
        host: Host,
        target: &str,
        headers: &[(HeaderName, &str)],
        json: Option<&Value>,
    ) -> Result<Reply, SourceError> {
        let url = address(self.relay.as_ref(), host.name, target)
            .map_err(|error| HttpError::Connection(error.to_string()))?;
        let request = match json {
            Some(json) => self.http.request(Method::POST, url)?.json(json),
            None => self.http.request(Method::GET, url)?,
        };
        let request = request.timeout(TIMEOUT);
        let request = request.header(USER_AGENT, BROWSER).header(REFERER, host.referer);
        let request = headers.iter().fold(request, |it, (name, value)| it.header(name, *value));
        let mut response = request.send().await.map_err(HttpError::from)?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        // Decoded before anything is split: the second byte of a GBK character can be a separator.
        let body = host.encoding.decode(&read_body(response).await?).0.into_owned();
        Ok(Reply { status, headers, body })
    }

    fn rests(&self) -> MutexGuard<'_, HashMap<&'static str, Timestamp>> {
        self.resting_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn address(relay: Option<&Url>, host: &str, target: &str) -> Result<Url, url::ParseError> {
    let base = relay.map_or("https:/", |relay| relay.as_str().trim_end_matches('/'));
    Url::parse(&format!("{base}/{host}{target}"))
}

/// Users' text as one value in a path or query.
pub(crate) fn encode(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relay_takes_the_host_as_the_start_of_the_path() {
        for (relay, expected) in [
            (None, "https://a.example/s/?q=1"),
            (Some("http://relay.example"), "http://relay.example/a.example/s/?q=1"),
            (Some("https://relay.example/cn/"), "https://relay.example/cn/a.example/s/?q=1"),
        ] {
            let relay = relay.map(|relay| Url::parse(relay).unwrap());
            assert_eq!(address(relay.as_ref(), "a.example", "/s/?q=1").unwrap().as_str(), expected);
        }
    }
}
