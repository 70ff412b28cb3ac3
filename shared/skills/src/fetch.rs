//! A request that follows redirects, and takes no secret along to another site.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use url::{Host, Url};
use xclaw_core::http::{Http, HttpError, is_loopback};

pub(crate) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const MOST_REDIRECTS: usize = 5;
const USER_AGENT: &str = concat!("XClaw/", env!("CARGO_PKG_VERSION"));

#[derive(Debug)]
pub(crate) struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

impl Request {
    pub(crate) fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: None }
    }

    /// The caller sets the time limit.
    pub(crate) async fn send(mut self, http: &Http) -> Result<Response, HttpError> {
        for _ in 0..=MOST_REDIRECTS {
            self.headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
            let mut request = http.request(self.method.clone(), self.url.clone())?;
            if let Some(body) = &self.body {
                request = request.body(body.clone());
            }
            let response = request.headers(self.headers.clone()).send().await?;
            let location = response.headers().get(header::LOCATION);
            let target =
                location.and_then(|it| self.url.join(&String::from_utf8_lossy(it.as_bytes())).ok());
            match target.filter(|_| response.status().is_redirection()) {
                Some(target) => self.redirect(response.status(), target)?,
                None => return Ok(response),
            }
        }
        Err(HttpError::Connection(format!("more than {MOST_REDIRECTS} redirects")))
    }

    fn redirect(&mut self, status: StatusCode, target: Url) -> Result<(), HttpError> {
        if !matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT) {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(header::CONTENT_TYPE);
        }
        let same_host = target.host() == self.url.host();
        let is_secure = target.scheme() == "https";
        let is_upgrade = same_host && is_secure && target.port().or(self.url.port()).is_none();
        if target.origin() != self.url.origin() && !is_upgrade {
            // A certificate for a name is what services inside a network rarely have.
            let is_public =
                target.host().is_some_and(|it| matches!(it, Host::Domain(_)) && !is_loopback(&it));
            let is_near = same_host && target.scheme() == self.url.scheme();
            if self.body.is_some() || !(is_near || is_secure && is_public) {
                let site = target.origin().ascii_serialization();
                return Err(HttpError::Connection(format!("a redirect to {site} is not followed")));
            }
            self.headers.clear();
        }
        self.url = target;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the key goes along, or `None` if the redirect is refused.
    fn follow(from: &str, status: u16, to: &str) -> Option<bool> {
        let mut request = Request::get(from.parse().unwrap());
        request.headers.insert("x-key", HeaderValue::from_static("secret"));
        request.body = Some(b"{}".into());
        request.redirect(StatusCode::from_u16(status).unwrap(), to.parse().unwrap()).ok()?;
        Some(request.headers.contains_key("x-key"))
    }

    #[test]
    fn headers_and_bodies_stay_with_their_site() {
        let site = "https://a.example/x";
        assert_eq!(follow(site, 307, "https://a.example/y"), Some(true));
        assert_eq!(follow("http://a.example/x", 308, site), Some(true));
        assert_eq!(follow(site, 302, "https://b.example/y"), Some(false));
        assert_eq!(follow(site, 307, "https://b.example/y"), None);
        for target in [
            "http://a.example/",
            "http://b.example/",
            "https://192.0.2.1/",
            "https://localhost/",
            "file:///a",
        ] {
            assert_eq!(follow(site, 302, target), None, "{target}");
        }
    }
}
