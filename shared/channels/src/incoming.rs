//! A verified message from a platform, as it waits in the queue.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "message")]
pub struct Incoming {
    pub channel: String,
    pub group: bool,
    /// The id of the owner: the group's, or what the platform calls the direct chat or its person.
    pub chat: String,
    /// The id of the person who wrote.
    pub sender: String,
    pub origin: Origin,
    pub content: Content,
}

/// What a reply needs to know of the message that it answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The same in every delivery of the message.
    pub id: String,
    pub received_at: Timestamp,
    /// For the platform's own module, such as an address to reply to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<String, String>,
}

impl Origin {
    pub(crate) fn new(id: impl Into<String>, received_at: Timestamp) -> Self {
        Self { id: id.into(), received_at, details: BTreeMap::new() }
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn detail(&self, name: &str) -> Option<&str> {
        self.details.get(name).map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// The text has no mention of the bot left in it. Both parts may be empty.
    Said { text: String, media: Vec<Media> },
    /// A kind that cannot be read, named in Chinese for the polite reply: 视频, 位置.
    Unsupported(String),
    /// A text over the limit for a message, which is not kept.
    TooLong,
}

impl Content {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Said { text: text.into(), media: Vec::new() }
    }
}

/// An image or a file that is still on the platform.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    pub kind: MediaKind,
    /// What the platform's module needs to download it.
    pub key: String,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MediaKind {
    Image,
    File,
}
