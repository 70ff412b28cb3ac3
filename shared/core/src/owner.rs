//! Who is asking, and whose data a request may touch.

use serde::{Deserialize, Serialize};

use crate::{id, text};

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

    /// One of this caller's owners. The caller chooses `id`, and cannot leave its own space by it.
    pub fn owner(&self, id: &str) -> Result<OwnerId, text::BadName> {
        text::check_name(id)?;
        Ok(OwnerId { principal: self.clone(), id: id.to_owned() })
    }

    pub fn is_administrator(&self) -> bool {
        self.administers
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

    pub fn principal(&self) -> &Principal {
        &self.principal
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

    /// The partition of this owner's own records.
    pub fn partition(&self) -> String {
        format!("owner#{}", self.key())
    }
}
