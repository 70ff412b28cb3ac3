//! What a platform's module reads its settings from.

use url::Url;
use xclaw_core::Secret;
use xclaw_core::http::Http;
use xclaw_core::settings::{Reader, SettingsError};

use crate::api::Api;

/// A module reads every key even when its platform is off, so that they are known and their
/// secrets redacted. What it then builds is thrown away.
pub(crate) struct Setup<'a, 'b> {
    pub keys: &'a mut Reader<'b>,
    name: &'static str,
    http: &'a Http,
    enabled: bool,
    uses_socket: bool,
}

impl<'a, 'b> Setup<'a, 'b> {
    pub(crate) fn new(
        keys: &'a mut Reader<'b>,
        name: &'static str,
        http: &'a Http,
    ) -> Result<Self, SettingsError> {
        let enabled = keys.flag(&format!("{name}_enabled"))?.unwrap_or(false);
        Ok(Self { keys, name, http, enabled, uses_socket: false })
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.enabled
    }

    pub(crate) fn uses_socket(&self) -> bool {
        self.uses_socket
    }

    /// Reads `NAME_mode`, for a platform that has a long connection. Returns whether it is chosen.
    pub(crate) fn socket_mode(&mut self) -> Result<bool, SettingsError> {
        let modes = [("webhook", false), ("socket", true)];
        self.uses_socket = self.keys.choice(&format!("{}_mode", self.name), &modes)? == Some(true);
        Ok(self.uses_socket)
    }

    /// Reads `NAME_base_url`.
    pub(crate) fn api(&mut self, default: &str) -> Result<Api, SettingsError> {
        let key = format!("{}_base_url", self.name);
        let base = match self.keys.url(&key)? {
            Some(base) => base,
            None => Url::parse(default).map_err(|error| self.keys.bad(&key, error.to_string()))?,
        };
        Ok(Api::new(self.http.clone(), base))
    }

    pub(crate) fn text(&mut self, key: &str) -> Result<String, SettingsError> {
        let value = self.keys.text(key)?;
        self.require(key, value.is_some())?;
        Ok(value.unwrap_or_default())
    }

    pub(crate) fn secret(&mut self, key: &str) -> Result<Secret, SettingsError> {
        let value = self.keys.secret(key)?;
        self.require(key, value.is_some())?;
        Ok(value.unwrap_or_else(|| Secret::new("")))
    }

    /// Stops the start if the platform is on and `key` was not `given`.
    pub(crate) fn require(&self, key: &str, given: bool) -> Result<(), SettingsError> {
        match self.enabled && !given {
            true => {
                Err(self.keys.bad(&format!("{}_enabled", self.name), format!("it needs `{key}`")))
            }
            false => Ok(()),
        }
    }
}
