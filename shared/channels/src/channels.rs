//! The platforms that the settings turn on, and who may use them.

use std::sync::Arc;

use bytes::Bytes;
use url::Url;
use xclaw_core::http::Http;
use xclaw_core::settings::{Reader, SettingsError};
use xclaw_core::text::BadName;
use xclaw_core::{OwnerId, Principal, Secret};

use crate::platform::Platform;
use crate::setup::Setup;
use crate::{
    Inbox, Incoming, Media, MiniProgram, Origin, SendError, Sender, Targets, platforms, socket,
};

/// Clones share everything.
#[derive(Clone, Default)]
pub struct Channels {
    enabled: Arc<[Channel]>,
    /// Those whose settings were read, and left them off.
    off: Arc<[&'static str]>,
    mini_program: Option<MiniProgram>,
    targets: Targets,
}

/// A platform that is on.
pub struct Channel {
    name: &'static str,
    pub(crate) platform: Box<dyn Platform>,
    uses_socket: bool,
    users: Vec<String>,
    groups: Vec<String>,
    administrators: Vec<String>,
}

impl Channels {
    /// Connects to nothing.
    pub fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let http = Http::through(proxy(keys)?);
        Ok(Self {
            mini_program: MiniProgram::read(keys, &http)?,
            targets: Targets::read(keys, http.clone())?,
            ..Self::read_where(keys, &http, |_| true)?
        })
    }

    /// As if `name` were the only platform there is.
    pub fn read_one(keys: &mut Reader, name: &str) -> Result<Self, SettingsError> {
        let http = Http::through(proxy(keys)?);
        Self::read_where(keys, &http, |other| other == name)
    }

    fn read_where(
        keys: &mut Reader,
        http: &Http,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, SettingsError> {
        let administrators = keys.list("control_chat_ids")?.unwrap_or_default();
        let (mut enabled, mut off) = (Vec::new(), Vec::new());
        for &(name, read) in platforms::ALL.iter().filter(|(name, _)| wanted(name)) {
            let users = keys.list(&format!("{name}_allowed_users"))?.unwrap_or_default();
            let groups = keys.list(&format!("{name}_allowed_groups"))?.unwrap_or_default();
            let mut setup = Setup::new(keys, name, http)?;
            let platform = read(&mut setup)?;
            if setup.is_enabled() {
                let (uses_socket, administrators) = (setup.uses_socket(), administrators.clone());
                enabled.push(Channel {
                    name,
                    platform,
                    uses_socket,
                    users,
                    groups,
                    administrators,
                });
            } else {
                off.push(name);
            }
        }
        Ok(Self { enabled: enabled.into(), off: off.into(), ..Self::default() })
    }

    pub fn mini_program(&self) -> Option<&MiniProgram> {
        self.mini_program.as_ref()
    }

    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Of every platform, on or off.
    pub fn names() -> impl Iterator<Item = &'static str> {
        platforms::ALL.iter().map(|(name, _)| *name)
    }

    pub fn enabled(&self) -> &[Channel] {
        &self.enabled
    }

    pub fn get(&self, name: &str) -> Option<&Channel> {
        self.enabled.iter().find(|channel| channel.name == name)
    }

    /// Whether the settings of `name` were read, be it on or off.
    pub(crate) fn knows(&self, name: &str) -> bool {
        self.off.contains(&name) || self.get(name).is_some()
    }

    /// Whether strangers are meant to reach this server.
    pub fn has_webhooks(&self) -> bool {
        self.enabled.iter().any(|channel| !channel.uses_socket)
    }

    /// Feeds `inbox` from the platforms in socket mode, until the future is dropped or all have given up.
    pub async fn listen(&self, inbox: &Inbox) {
        let sockets = self.enabled.iter().filter(|channel| channel.uses_socket);
        futures::future::join_all(sockets.map(|channel| socket::stay_connected(channel, inbox)))
            .await;
    }
}

impl Channel {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn uses_socket(&self) -> bool {
        self.uses_socket
    }

    pub fn sender(&self) -> &dyn Sender {
        &*self.platform
    }

    /// Whose conversation `message` is in. Nobody administers in a group, where other members'
    /// words are in the same context.
    pub fn owner(&self, message: &Incoming) -> Result<OwnerId, BadName> {
        let principal = Principal::platform(self.name, message.group);
        let administers = !message.group && self.names_sender(&self.administrators, message);
        if administers { principal.administering() } else { principal }.owner(&message.chat)
    }

    /// Whether the allow-lists let `message` in. Once either list is set, it takes a listed user, a
    /// listed group or an administrator.
    pub fn admits(&self, message: &Incoming) -> bool {
        let is_person = self.names_sender(&self.users, message)
            || self.names_sender(&self.administrators, message);
        match (message.group, self.groups.is_empty()) {
            (true, false) => self.groups.iter().any(|entry| self.is(entry, &message.chat)),
            (_, no_groups) => is_person || (no_groups && self.users.is_empty()),
        }
    }

    /// See [`Platform::is_addressed`].
    pub async fn is_addressed(&self, message: &mut Incoming) -> Result<bool, SendError> {
        self.platform.is_addressed(message).await
    }

    pub async fn download(&self, origin: &Origin, media: &Media) -> Result<Bytes, SendError> {
        self.platform.download(origin, media).await
    }

    pub async fn show_life(&self, to: &OwnerId, origin: &Origin) -> Result<(), SendError> {
        self.platform.show_life(to, origin).await
    }

    /// Why no message can be sent to `owner` unasked, in Chinese. `None` if one can.
    pub fn cannot_push(&self, owner: &OwnerId) -> Option<&'static str> {
        self.platform.cannot_push(owner.principal().is_group())
    }

    /// Tries the credentials, and says what was found.
    pub async fn check(&self) -> Result<String, SendError> {
        self.platform.check().await
    }

    fn names_sender(&self, list: &[String], message: &Incoming) -> bool {
        let is_chat = |entry: &str| !message.group && self.is(entry, &message.chat);
        list.iter().any(|entry| self.is(entry, &message.sender) || is_chat(entry))
    }

    /// An entry is an id, or `CHANNEL:id`.
    fn is(&self, entry: &str, id: &str) -> bool {
        let bare = entry.strip_prefix(self.name).and_then(|rest| rest.strip_prefix(':'));
        let entry = bare.unwrap_or(entry);
        entry == id || (self.platform.ignores_case() && entry.eq_ignore_ascii_case(id))
    }
}

fn proxy(keys: &mut Reader) -> Result<Option<Url>, SettingsError> {
    const KEY: &str = "outbound_proxy";
    let Some(address) = keys.secret(KEY)? else { return Ok(None) };
    let known = |url: &Url| ["http", "https", "socks5", "socks5h"].contains(&url.scheme());
    let url = Url::parse(address.expose()).ok().filter(|url| known(url) && url.has_host());
    let url = url
        .ok_or_else(|| keys.bad(KEY, "expected http://HOST:PORT, https:// or socks5://".into()))?;
    keys.conceal(&Secret::new(url.password().unwrap_or_default()));
    Ok(Some(url))
}
