//! Addresses that a platform hands out, for a download or a long connection.

use bytes::Bytes;
use reqwest::Method;
use url::Url;

use crate::SendError;
use crate::api::{self, Api, Fetched};

impl Api {
    /// `address` as one that [`Self::trusts`], or an error. It may lack its scheme or have a
    /// WebSocket's. Away from the base it always becomes HTTPS, as it may carry a ticket.
    pub(crate) fn handed_out(&self, address: &str, domains: &[&str]) -> Result<Url, SendError> {
        let rest = match address.split_once("://") {
            Some(("http" | "https" | "ws" | "wss", rest)) => rest,
            _ => address.trim_start_matches('/'),
        };
        [self.base().scheme(), "https"]
            .into_iter()
            .filter_map(|scheme| Url::parse(&format!("{scheme}://{rest}")).ok())
            .find(|url| self.trusts(url, domains))
            .ok_or_else(|| {
                let known = domains.join(", ");
                SendError::Refused(format!("the address that was given is not under {known}"))
            })
    }

    /// The file at an address that needs no token.
    pub(crate) async fn file_at(
        &self,
        address: &str,
        domains: &[&str],
    ) -> Result<Bytes, SendError> {
        let request = self.request_to(Method::GET, self.handed_out(address, domains)?)?;
        match api::fetch(request).await? {
            Fetched::File(content) => Ok(content),
            Fetched::Error(reply) => Err(reply.failure(format!("HTTP {}", reply.status))),
        }
    }
}

#[cfg(test)]
mod tests {
    use xclaw_core::http::Http;

    use super::*;

    #[test]
    fn an_address_is_followed_only_at_the_base_or_over_https_under_a_domain() {
        let api = Api::new(Http::through(None), "http://relay.test:81".parse().unwrap());
        for (address, followed) in [
            ("cdn.files.test/a?b=http://c", Some("https://cdn.files.test/a?b=http://c")),
            ("//files.test/a", Some("https://files.test/a")),
            ("http://files.test/a", Some("https://files.test/a")),
            ("wss://files.test:443/a", Some("https://files.test/a")),
            ("ws://relay.test:81/a", Some("http://relay.test:81/a")),
            ("http://relay.test:82/a", None),
            ("https://notfiles.test/a", None),
            ("https://files.test@other.test/a", None),
            ("ftp://files.test/a", None),
            ("", None),
        ] {
            let url = api.handed_out(address, &["files.test"]).ok();
            assert_eq!(url.as_ref().map(Url::as_str), followed, "{address}");
        }
    }
}
