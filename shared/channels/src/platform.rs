//! What a chat platform's module provides.

use async_trait::async_trait;
use axum::response::Response;
use bytes::Bytes;
use xclaw_core::OwnerId;

use crate::socket::Hangup;
use crate::webhook::Request;
use crate::{Inbox, Incoming, Media, Origin, SendError, Sender};

#[async_trait]
pub(crate) trait Platform: Sender {
    /// Answers a request to its webhook: verifies it, enqueues what it holds, and acknowledges.
    async fn receive(&self, request: &Request, inbox: &Inbox) -> Response;

    /// In socket mode: makes one connection, and feeds `inbox` from it until it ends.
    async fn listen(&self, _inbox: &Inbox) -> Hangup {
        Hangup::Final("it has no socket mode".into())
    }

    /// Whether a group message that [`Self::receive`] let through was meant for the bot, where
    /// telling takes a call that the acknowledgement should not wait for. It may tidy the text.
    async fn is_addressed(&self, _message: &mut Incoming) -> Result<bool, SendError> {
        Ok(true)
    }

    async fn download(&self, origin: &Origin, media: &Media) -> Result<Bytes, SendError>;

    /// Shows that an answer is on its way, if that costs none of the replies. Called once.
    async fn show_life(&self, _to: &OwnerId, _origin: &Origin) -> Result<(), SendError> {
        Ok(())
    }

    /// Why no message can be sent to such a chat unasked, in Chinese. `None` if one can.
    fn cannot_push(&self, _group: bool) -> Option<&'static str> {
        None
    }

    /// Whether ids that differ only in case are one person's.
    fn ignores_case(&self) -> bool {
        false
    }

    /// Tries the credentials and the IP list, and sends nobody anything. Says what was found.
    async fn check(&self) -> Result<String, SendError>;
}
