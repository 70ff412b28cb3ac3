//! Who is asking, and whose data a request may touch.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{id, text};

const GROUPS: &str = "group";
const MINI_PROGRAM_CHATS: &str = "wechat_mp_";

/// The first 16 hex digits of a token's SHA-256, which start its holder's chat ids in multi-user mode.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace(String);

impl Namespace {
    pub fn of_token(token: &str) -> Self {
        Self(hex::encode(&Sha256::digest(token)[..8]))
    }

    /// Splits `web_<namespace>_<chat id>`.
    pub fn split(chat_id: &str) -> Option<(Self, &str)> {
        let (namespace, rest) = chat_id.strip_prefix("web_")?.split_once('_')?;
        Some((Self::parse(namespace)?, rest))
    }

    pub fn qualify(&self, chat_id: &str) -> String {
        format!("web_{}_{chat_id}", self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn parse(text: &str) -> Option<Self> {
        (text.len() == 16 && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')))
            .then(|| Self(text.into()))
    }
}

/// An authenticated caller. It names a person and not a credential, so it outlives a rotated token.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Principal {
    channel: String,
    name: String,
    /// What this request may do. It is no part of who the caller is.
    #[serde(default)]
    administers: bool,
}

impl PartialEq for Principal {
    fn eq(&self, other: &Self) -> bool {
        (&self.channel, &self.name) == (&other.channel, &other.name)
    }
}

impl Principal {
    /// The channel of the mini-program's users.
    pub const MINI_PROGRAM: &str = "wxmp";

    /// The holder of `web_auth_token`, who is also whoever runs the command line.
    ///
    /// Only the code that checks that token, and the command line, may call this.
    pub fn administrator() -> Self {
        Self { channel: "web".into(), name: "admin".into(), administers: true }
    }

    /// A caller of a server that has no token. It has the administrator's data, which therefore
    /// stays in place when a token is set, but not the administrator's rights.
    pub fn unauthenticated() -> Self {
        Self { administers: false, ..Self::administrator() }
    }

    /// A web user other than the administrator. `namespace` is that of the token it was first given.
    pub fn user(namespace: &Namespace) -> Self {
        Self { channel: "web".into(), name: namespace.as_str().into(), administers: false }
    }

    /// The private chats, or the groups, of a chat platform. Their owners' ids
    /// are the platform's own. Only code that has verified the platform's word, or an import, may call this.
    pub fn platform(channel: &str, group: bool) -> Self {
        Self {
            channel: channel.into(),
            name: if group { GROUPS } else { "private" }.into(),
            administers: false,
        }
    }

    /// With the administrator's rights, for a sender whom a platform has vouched for and whom
    /// `control_chat_ids` names.
    pub fn administering(self) -> Self {
        Self { administers: true, ..self }
    }

    pub fn is_group(&self) -> bool {
        self.name == GROUPS
    }

    /// Set for a [`Self::user`].
    pub fn namespace(&self) -> Option<Namespace> {
        Namespace::parse(&self.name)
    }

    /// One of this caller's owners. The caller chooses `id`, and cannot leave its own space by it.
    pub fn owner(&self, id: &str) -> Result<OwnerId, text::BadName> {
        text::check_name(id)?;
        Ok(OwnerId { principal: self.clone(), id: id.to_owned() })
    }

    pub fn is_administrator(&self) -> bool {
        self.administers
    }

    /// Whether this is the caller that `web_auth_token` stands for, with its rights or without.
    pub fn has_administrators_data(&self) -> bool {
        *self == Self::unauthenticated()
    }

    /// The only owner of a caller who is a user of the mini-program.
    pub fn sole_owner(&self) -> Option<OwnerId> {
        let openid = self.name.strip_prefix(MINI_PROGRAM_CHATS)?;
        Some(OwnerId { principal: self.clone(), id: openid.into() })
    }

    pub fn channel(&self) -> &str {
        &self.channel
    }

    /// Stands for this caller in storage keys.
    pub fn key(&self) -> String {
        id::digest(&[&self.channel, &self.name])
    }
}

/// The holder of memory, holdings, tasks and conversations. It can only be had from a [`Principal`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnerId {
    principal: Principal,
    id: String,
}

impl OwnerId {
    /// The `chat_id` of a caller who gives none.
    pub const DEFAULT_CHAT_ID: &str = "web_default";
    pub const SHORT_KEY_CHARS: usize = 16;

    /// A user of the mini-program. Each is a caller of their own, because they call the API
    /// themselves, where sessions, turns and files are found by caller.
    pub fn of_mini_program(openid: &str) -> Result<Self, text::BadName> {
        let (channel, name) =
            (Principal::MINI_PROGRAM.into(), format!("{MINI_PROGRAM_CHATS}{openid}"));
        Principal { channel, name, administers: false }.owner(openid)
    }

    /// The mini-program's user that `chat_id` stands for, if it is `wechat_mp_<openid>`.
    pub fn of_mini_program_chat(chat_id: &str) -> Option<Result<Self, text::BadName>> {
        chat_id.strip_prefix(MINI_PROGRAM_CHATS).map(Self::of_mini_program)
    }

    /// `wechat_mp_<openid>`, for a user of the mini-program.
    pub fn mini_program_chat(&self) -> Option<&str> {
        (self.principal.channel == Principal::MINI_PROGRAM).then_some(&self.principal.name)
    }

    pub fn principal(&self) -> &Principal {
        &self.principal
    }

    /// For storing an owner that others will act through.
    pub fn without_rights(mut self) -> Self {
        self.principal.administers = false;
        self
    }

    /// The part that the caller chose: on the web, its `chat_id`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Stands for this owner in storage keys, queue groups and logs.
    pub fn key(&self) -> String {
        id::digest(&[&self.principal.channel, &self.principal.name, &self.id])
    }

    /// Starts the ids of this owner's turns and files, which are then found from the caller and the id.
    pub fn short_key(&self) -> String {
        text::split_at_char(&self.key(), Self::SHORT_KEY_CHARS).0.to_owned()
    }

    /// The id of the turn that `cause` gives this owner, which is its trace id too.
    pub fn turn_id(&self, cause: &str) -> String {
        self.short_key() + &id::digest(&["turn", &self.key(), cause])
    }

    /// The partition of this owner's own records.
    pub fn partition(&self) -> String {
        format!("owner#{}", self.key())
    }

    /// The partition of the messages on their way to this owner. It is deleted with them, and not exported.
    pub fn outbox(&self) -> String {
        format!("outbox#{}", self.key())
    }

    /// The partition of one kind of this owner's data.
    pub fn area(&self, area: Area) -> String {
        format!("owner#{}#{}", self.key(), area.name())
    }
}

/// What an owner keeps beside their conversations. Export and deletion go through all of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Area {
    Alerts,
    Calls,
    Reports,
    Ledger,
    Watchlist,
    Memory,
    Tasks,
    Targets,
    Briefs,
    Files,
}

impl Area {
    pub const ALL: &[Self] = &[
        Self::Ledger,
        Self::Watchlist,
        Self::Memory,
        Self::Tasks,
        Self::Reports,
        Self::Targets,
        Self::Alerts,
        Self::Calls,
        Self::Briefs,
        Self::Files,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Alerts => "alerts",
            Self::Calls => "calls",
            Self::Reports => "reports",
            Self::Ledger => "ledger",
            Self::Watchlist => "watchlist",
            Self::Memory => "memory",
            Self::Tasks => "tasks",
            Self::Targets => "targets",
            Self::Briefs => "briefs",
            Self::Files => "files",
        }
    }
}
