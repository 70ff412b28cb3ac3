//! Who may call the API.

use axum::http::{HeaderMap, StatusCode, header};
use url::Url;
use xclaw_core::http::is_loopback;
use xclaw_core::repo::{logins, users};
use xclaw_core::{Namespace, Principal, Secret, Settings};

use super::CORS_ORIGINS;
use super::error::ApiError;
use crate::App;

const FORWARDING_HEADERS: [&str; 4] = ["forwarded", "via", "x-real-ip", "cf-connecting-ip"];

/// The rule that a deployment's routes are served under.
#[derive(Clone, Debug)]
pub struct Access {
    rule: Rule,
    /// Gives the administrator's rights to a caller whom the rule serves without a token.
    administrator: Option<Secret>,
}

#[derive(Clone, Debug)]
enum Rule {
    Token(Secret),
    Anyone,
    ThisMachine,
    UsersOnly,
    Nobody,
}

impl Access {
    fn under(rule: Rule) -> Self {
        Self { rule, administrator: None }
    }

    /// For a Lambda, which has no loopback to trust and nowhere to print a token.
    pub fn for_function(settings: &Settings) -> Self {
        let rule = if settings.web.multi_user_mode { Rule::UsersOnly } else { Rule::Nobody };
        Self::configured(settings).unwrap_or(Self::under(rule))
    }

    /// For the local server. `None` means that it is exposed and needs [`Self::token`].
    pub fn for_server(app: &App, on_loopback: bool) -> Option<Self> {
        // A webhook needs a tunnel or a proxy in front, which would bring strangers to loopback.
        let private = on_loopback && !app.channels().has_webhooks();
        Self::configured(app.settings()).or(private.then_some(Self::under(Rule::ThisMachine)))
    }

    /// Admits the holder of `token`, as the administrator.
    pub fn token(token: Secret) -> Self {
        Self::under(Rule::Token(token))
    }

    /// For a server that asks for no token: whoever shows this one administers it.
    #[must_use]
    pub fn administered_by(self, token: Secret) -> Self {
        Self { administrator: Some(token), ..self }
    }

    fn configured(settings: &Settings) -> Option<Self> {
        let token = settings.web.auth_token.clone().map(Self::token);
        token.or(settings.web.allow_unauthenticated.then_some(Self::under(Rule::Anyone)))
    }

    /// Why nothing at all is served.
    pub(super) fn refusal(&self) -> Option<&'static str> {
        matches!(self.rule, Rule::Nobody)
            .then_some("This deployment has no token. Set web_auth_token, or allow_unauthenticated to serve anyone")
    }

    /// The caller, and whether it showed a token.
    pub(super) async fn admit(
        &self,
        headers: &HeaderMap,
        app: &App,
    ) -> Result<(Principal, bool), ApiError> {
        let web = &app.settings().web;
        let unknown = || ApiError::unauthorized(web.multi_user_mode);
        let administers = |given| self.administrator.as_ref().is_some_and(|it| it.matches(given));
        match (&self.rule, bearer(headers)) {
            (Rule::Token(token), Some(given)) if token.matches(given) => {
                Ok((Principal::administrator(), true))
            }
            (Rule::Anyone, Some(given)) if administers(given) => {
                Ok((Principal::administrator(), true))
            }
            (Rule::ThisMachine, Some(given)) if administers(given) => {
                from_this_machine(headers).map(|()| (Principal::administrator(), true))
            }
            // Under every rule, or an expired token would lead to the data of whoever needs none.
            (_, Some(given)) if logins::is_token(given) => {
                let user = logins::holder(app.db(), given).await?;
                let user = user.filter(|_| app.channels().mini_program().is_some());
                let why = "Invalid or expired token. Log in again at /api/wxmp/login";
                let user = user.ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, why))?;
                Ok((user.principal().clone(), true))
            }
            (_, Some(given)) if web.multi_user_mode => {
                let listed = web.user_tokens.iter().any(|token| token.matches(given));
                let namespace = match listed {
                    true => Some(Namespace::of_token(given)),
                    false => users::holder(app.db(), given).await?,
                };
                Ok((Principal::user(&namespace.ok_or_else(unknown)?), true))
            }
            (Rule::Token(_) | Rule::UsersOnly | Rule::Nobody, _) => Err(unknown()),
            (Rule::Anyone, _) => Ok((Principal::unauthenticated(), false)),
            (Rule::ThisMachine, _) => {
                from_this_machine(headers).map(|()| (Principal::unauthenticated(), false))
            }
        }
    }
}

fn from_this_machine(headers: &HeaderMap) -> Result<(), ApiError> {
    let Some(name) = foreign_header(headers) else { return Ok(()) };
    let why = format!(
        "Without a token only this machine is served, and the {name} header says that the request \
         comes from elsewhere. Set web_auth_token"
    );
    Err(ApiError::new(StatusCode::FORBIDDEN, why))
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// The header that gives away a proxy, another site's page, or a DNS name pointed at this machine.
fn foreign_header(headers: &HeaderMap) -> Option<&str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let own_origin = text(header::HOST).map(|host| format!("http://{host}"));
    let is_local = |origin: &str| {
        Url::parse(origin).is_ok_and(|url| url.host().is_some_and(|h| is_loopback(&h)))
    };
    if own_origin.as_deref().is_some_and(|origin| !is_local(origin)) {
        return Some("Host");
    }
    if text(header::ORIGIN).is_some_and(|origin| {
        Some(origin) != own_origin.as_deref() && !CORS_ORIGINS.contains(&origin)
    }) {
        return Some("Origin");
    }
    let mut names = headers.keys().map(|name| name.as_str());
    names.find(|name| name.starts_with("x-forwarded-") || FORWARDING_HEADERS.contains(name))
}
