//! Sending one part of a message, to a platform or to a push target.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use xclaw_core::OwnerId;
use xclaw_core::db::Db;
use xclaw_core::http::HttpError;

use crate::Origin;
use crate::render::Dialect;

/// The [outbox](crate::outbox) splits, orders, retries and records. This only makes the call.
#[async_trait]
pub trait Sender: Send + Sync {
    fn dialect(&self) -> Dialect;

    fn limits(&self, group: bool) -> Limits;

    /// Success means that the platform's own code says so, or that it has this part already.
    async fn send(&self, sending: &Sending<'_>, payload: Payload<'_>) -> Result<(), SendError>;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many replies one message allows. The last says how to ask for any rest, which is still tried.
    pub replies: Option<u32>,
    /// At most so many parts in so long go to one recipient.
    pub rate: (usize, Duration),
}

/// To whom a part goes, and what keeps it from going twice.
pub struct Sending<'a> {
    /// Its id is the [`Incoming::chat`](crate::Incoming::chat).
    pub to: &'a OwnerId,
    /// The newest message from there. `None` for a push.
    pub origin: Option<&'a Origin>,
    /// From 1 for each origin, and the same when the part is tried again.
    pub number: u32,
    /// 32 hex digits, this part's own, and the same when it is tried again.
    pub key: &'a str,
    pub db: &'a Db,
}

#[derive(Clone, Copy, Debug)]
pub enum Payload<'a> {
    /// In the sender's dialect, and within its size.
    Text(&'a str),
    /// A PNG or a JPEG.
    Image {
        name: &'a str,
        content: &'a Bytes,
    },
    File {
        name: &'a str,
        content: &'a Bytes,
    },
}

/// Each text is for the operator: it has the platform's code and words, says what to do where
/// that is known, and holds no URL or secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The network, an outage or a rate limit. Trying again soon may work.
    #[error("{why}")]
    Passing { why: String, wait: Option<Duration> },
    /// The access token was not taken.
    #[error("{0}")]
    Token(String),
    /// Nothing can reach this recipient until they write again: a closed window, a spent quota.
    #[error("{0}")]
    Closed(String),
    /// The credentials, the app's rights or this server's address. Only the operator can mend it.
    #[error("{0}")]
    Setup(String),
    /// This content, or any other error.
    #[error("{0}")]
    Refused(String),
    /// This kind of payload cannot be sent here.
    #[error("this kind of content cannot be sent there")]
    Unsupported,
    /// A download is over the limit for uploads.
    #[error("the file is too large")]
    TooLarge,
}

impl SendError {
    pub(crate) fn passing(why: impl Into<String>) -> Self {
        Self::Passing { why: why.into(), wait: None }
    }

    /// `said` is the platform's code and words, which often name the address that it saw.
    pub(crate) fn address_not_allowed(said: &str) -> Self {
        Self::Setup(format!(
            "the platform does not allow this server's IP address ({said}); add it to the list of \
             trusted addresses in the platform's console, or set `outbound_proxy` to a proxy whose \
             fixed address is on that list. A Lambda's address changes: deploy with \
             FixedOutboundAddress=true, and list the stack's OutboundAddress"
        ))
    }
}

impl From<HttpError> for SendError {
    fn from(error: HttpError) -> Self {
        Self::passing(error.to_string())
    }
}

impl From<reqwest::Error> for SendError {
    fn from(error: reqwest::Error) -> Self {
        HttpError::from(error).into()
    }
}
