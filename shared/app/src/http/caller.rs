//! The authenticated caller of a request, and the rate limit on its address.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use ipnet::IpNet;
use serde::Deserialize;
use xclaw_core::repo::rate::{self, Verdict};
use xclaw_core::{Namespace, OwnerId, Principal};

use super::error::ApiError;
use super::{Api, Peer};
use crate::App;

/// A handler that takes this is closed to everyone else.
pub(super) struct Caller {
    pub principal: Principal,
    client: Client,
    app: App,
}

/// A request extension that [`Caller`] sets, for the extractors after it. Another site's page cannot add a token.
#[derive(Clone, Copy)]
pub(super) struct ShowedToken;

impl FromRequestParts<Api> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let Ok(client) = Client::from_request_parts(parts, api).await;
        match api.access.admit(&parts.headers, &api.app).await {
            Ok((principal, showed_token)) => {
                if showed_token {
                    parts.extensions.insert(ShowedToken);
                }
                let principal = stood_for(&principal, parts, api).unwrap_or(principal);
                Ok(Self { principal, client, app: api.app.clone() })
            }
            Err(refusal) if refusal.status() == StatusCode::UNAUTHORIZED => match client
                .spend(api)
                .await
            {
                Err(limited) if limited.status() == StatusCode::TOO_MANY_REQUESTS => Err(limited),
                // A stranger learns nothing of the store's health.
                Ok(()) | Err(_) => Err(refusal),
            },
            Err(refusal) => Err(refusal),
        }
    }
}

/// A handler that takes this is closed to all but the holder of the administrator's token.
pub(super) struct Administrator;

impl FromRequestParts<Api> for Administrator {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, ApiError> {
        let is_one = Caller::from_request_parts(parts, api).await?.principal.is_administrator();
        let why = "Only the administrator may do this. Send web_auth_token or, on a server \
            without one, the token in data_dir/admin_token";
        is_one.then_some(Self).ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, why))
    }
}

/// The mini-program's user whom the administrator names in the query. That is how it reaches their
/// sessions, turns and files, whose routes take no owner.
fn stood_for(caller: &Principal, parts: &Parts, api: &Api) -> Option<Principal> {
    #[derive(Deserialize)]
    struct Named {
        chat_id: String,
    }
    let Query(Named { chat_id }) = Query::try_from_uri(&parts.uri).ok()?;
    let owner = api.app.settings().web.owner(caller, &chat_id).ok()?;
    (owner.principal() != caller).then(|| owner.principal().clone())
}

impl Caller {
    /// The owner that `chat_id` names. `part` is where the request carries it.
    pub(super) fn owner(
        &self,
        chat_id: Option<&str>,
        part: &'static str,
    ) -> Result<OwnerId, ApiError> {
        let web = &self.app.settings().web;
        if let Some(own) = self.principal.sole_owner() {
            // An old client sends back the id that it was given, with the administrator's namespace.
            let is_own =
                |id| Some(Namespace::split(id).map_or(id, |it| it.1)) == own.mini_program_chat();
            return match chat_id.is_none_or(is_own) {
                true => Ok(own),
                false => {
                    Err(ApiError::new(StatusCode::FORBIDDEN, "This token is for another chat_id"))
                }
            };
        }
        web.owner(&self.principal, chat_id.unwrap_or(OwnerId::DEFAULT_CHAT_ID)).map_err(|why| {
            ApiError::invalid("value_error", &[part, "chat_id"], format!("chat_id {why}"))
        })
    }

    /// Counts one action against `rate_limit_per_minute`.
    pub(super) async fn spend(&self, api: &Api) -> Result<(), ApiError> {
        self.client.spend(api).await
    }
}

/// Where a request comes from, whoever sent it.
pub(super) struct Client(Option<IpAddr>);

impl FromRequestParts<Api> for Client {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Infallible> {
        let peer = parts.extensions.get::<Peer>().map(|peer| peer.0);
        let peer = peer.or_else(|| Some(parts.extensions.get::<ConnectInfo<SocketAddr>>()?.ip()));
        let proxies = &api.app.settings().web.trusted_proxies;
        Ok(Self(peer.map(|peer| client_address(peer, &parts.headers, proxies))))
    }
}

impl Client {
    pub(super) async fn spend(&self, api: &Api) -> Result<(), ApiError> {
        let Some(limit) = api.app.settings().web.rate_limit_per_minute else { return Ok(()) };
        let name = match self.0 {
            // One subscriber has a whole /64 to pick addresses from.
            Some(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
            Some(address) => address.to_string(),
            None => "unknown".into(),
        };
        match rate::admit(&api.app.0.db, &name, limit).await? {
            Verdict::Allowed => Ok(()),
            Verdict::Refused { retry_after } => {
                let why = format!("More than {limit} requests in a minute (rate_limit_per_minute)");
                Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, why).retry_after(retry_after))
            }
        }
    }
}

/// The nearest address that is not one of our proxies.
fn client_address(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> IpAddr {
    let peer = peer.to_canonical();
    let is_ours = |address: &IpAddr| proxies.iter().any(|network| network.contains(address));
    if !is_ours(&peer) {
        return peer;
    }
    let reported = |name| {
        let values =
            headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
        let hops = values.flat_map(|value| value.split(',')).rev().map(|hop| {
            let hop = hop.trim();
            let address =
                hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip()));
            address.ok().map(|address: IpAddr| address.to_canonical())
        });
        hops.map_while(|hop| hop).find(|hop| !is_ours(hop))
    };
    // A proxy may set one header and pass the other on as the client wrote it, and we cannot tell
    // which. When they disagree, neither is believed.
    match (reported("x-forwarded-for"), reported("x-real-ip")) {
        (Some(one), Some(other)) if one != other => peer,
        (one, other) => one.or(other).unwrap_or(peer),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, headers: &[(&'static str, &'static str)]) -> String {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        client_address(peer.parse().unwrap(), &headers, &["192.0.2.0/24".parse().unwrap()])
            .to_string()
    }

    #[test]
    fn forwarded_addresses_count_only_from_a_trusted_proxy() {
        assert_eq!(client("198.51.100.7", &[("x-forwarded-for", "203.0.113.1")]), "198.51.100.7");
        assert_eq!(client("::ffff:192.0.2.1", &[("x-real-ip", "203.0.113.1")]), "203.0.113.1");
    }

    #[test]
    fn what_the_client_wrote_itself_is_passed_over() {
        let chain = ("x-forwarded-for", "203.0.113.9, 203.0.113.1:443, 192.0.2.2");
        assert_eq!(client("192.0.2.1", &[chain]), "203.0.113.1");
        assert_eq!(client("192.0.2.1", &[chain, ("x-real-ip", "203.0.113.5")]), "192.0.2.1");
        assert_eq!(client("192.0.2.1", &[("x-forwarded-for", "203.0.113.9, junk")]), "192.0.2.1");
    }
}
