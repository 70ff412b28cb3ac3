//! Asking WeChat whose a mini-program's login code is.

use reqwest::Method;
use xclaw_core::http::Http;
use xclaw_core::settings::{Reader, SettingsError};
use xclaw_core::{OwnerId, Redactor, Secret};

use crate::SendError;
use crate::api::{self, Api};
use crate::setup::Setup;

#[derive(Clone)]
pub struct MiniProgram {
    api: Api,
    app_id: String,
    secret: Secret,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoginError {
    /// The code is wrong, used or expired, or WeChat bars its user.
    #[error("WeChat refused the code (errcode {0}); call wx.login for a new one")]
    Code(i64),
    #[error("WeChat has had too many logins of this user; try again in a minute")]
    TooOften,
    #[error(transparent)]
    Call(#[from] SendError),
}

impl MiniProgram {
    /// `None` without an app id and its secret.
    pub(crate) fn read(keys: &mut Reader, http: &Http) -> Result<Option<Self>, SettingsError> {
        let api = Setup::new(keys, "wechat_mp", http)?.api("https://api.weixin.qq.com")?;
        let shared = keys.text("wechat_mp_app_id")?.zip(keys.secret("wechat_mp_app_secret")?);
        let pair = match (keys.text("wxmp_app_id")?, keys.secret("wxmp_app_secret")?) {
            (Some(app_id), Some(secret)) => Some((app_id, secret)),
            (Some(_), None) => {
                return Err(keys.bad("wxmp_app_id", "it needs `wxmp_app_secret`".into()));
            }
            (None, Some(_)) => {
                return Err(keys.bad("wxmp_app_secret", "it needs `wxmp_app_id`".into()));
            }
            (None, None) => shared,
        };
        Ok(pair.map(|(app_id, secret)| Self { api, app_id, secret }))
    }

    /// The user to whom `wx.login` gave `code`. It works once, so a failed call is not repeated.
    pub async fn user(&self, code: &str) -> Result<OwnerId, LoginError> {
        let request = self.api.request(Method::GET, &["sns", "jscode2session"])?.query(&[
            ("appid", &*self.app_id),
            ("secret", self.secret.expose()),
            ("js_code", code),
            ("grant_type", "authorization_code"),
        ]);
        let reply = api::call(request).await?;
        let code = api::number(&reply.json["errcode"]).unwrap_or(0);
        let words = reply.json["errmsg"].as_str().unwrap_or_default();
        let said = format!("{code} {}", Redactor::new([self.secret.clone()]).redact(words));
        match code {
            0 => {
                let openid = reply.json["openid"].as_str().filter(|openid| {
                    !openid.is_empty() && openid.bytes().all(|b| b.is_ascii_graphic())
                });
                let user = openid.and_then(|openid| OwnerId::of_mini_program(openid).ok());
                user.ok_or_else(|| reply.failure("the reply has no openid".into()).into())
            }
            40029 | 40163 | 40226 | 41008 => Err(LoginError::Code(code)),
            45011 => Err(LoginError::TooOften),
            40164 => Err(SendError::address_not_allowed(&said).into()),
            _ => Err(reply.failure(said).into()),
        }
    }
}
