//! A message from a chat platform, from the queue to the delivery of its reply.

mod media;
mod notices;

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use tokio::time::Instant;
use xclaw_agent::{Ending, Progress, TurnError, TurnId, TurnRequest};
use xclaw_channels::outbox::{Flushed, Heard, Letter, Outbox};
use xclaw_channels::{Channel, Content, Inbox, Incoming, Media, SendError};
use xclaw_core::OwnerId;
use xclaw_core::metrics::Metric;
use xclaw_jobs::Outcome;

use crate::{App, Inbound};

/// Before it has a turn, which counts its own attempts.
const MOST_ATTEMPTS: u32 = 5;
const SLOW_AFTER: Duration = Duration::from_secs(3);

/// One message, and everything that is needed to answer it.
struct Exchange<'a> {
    app: &'a App,
    channel: &'a Channel,
    owner: &'a OwnerId,
    message: &'a Incoming,
    outbox: Outbox<'a>,
    deadline: Option<Instant>,
}

impl App {
    /// The platforms' webhooks.
    pub fn webhooks(&self) -> Router {
        self.0.channels.router(self.inbox())
    }

    /// Feeds the queue from the platforms in socket mode, until the future is dropped.
    pub async fn listen_to_platforms(&self) -> Infallible {
        self.0.channels.listen(&self.inbox()).await;
        std::future::pending().await
    }

    fn inbox(&self) -> Inbox {
        Inbox::new(self.0.db.clone(), self.0.queue.clone())
    }

    pub(crate) async fn answer_platform(
        &self,
        mut message: Incoming,
        deadline: Option<Instant>,
    ) -> Result<Outcome, TurnError> {
        let Some(channel) = self.0.channels.get(&message.channel) else {
            return unanswerable(format!("`{}_enabled` is off here", message.channel));
        };
        let Ok(owner) = channel.owner(&message) else {
            return unanswerable("its chat id is no usable name".into());
        };
        match channel.is_addressed(&mut message).await {
            Ok(true) => {}
            Ok(false) => return Ok(Outcome::Done),
            Err(error @ SendError::Passing { .. }) => {
                tracing::warn!(%error, "cannot tell yet whom a message is for");
                return Ok(Outcome::Later);
            }
            Err(error) => return unanswerable(error.to_string()),
        }
        let outbox = Outbox::of_chat(&self.0.db, &owner, channel.sender());
        Exchange { app: self, channel, owner: &owner, message: &message, outbox, deadline }
            .run()
            .await
    }
}

impl Exchange<'_> {
    async fn run(&self) -> Result<Outcome, TurnError> {
        let origin = &self.message.origin;
        let turn = TurnId::caused_by(self.owner, &origin.id);
        let begun = self.app.0.engine.request(self.owner.principal(), &turn);
        // An error waits until the attempt has been counted.
        let (heard, begun) = tokio::join!(self.outbox.hear(origin), begun);
        if let Some(heard) = heard? {
            // A request for the rest has no answer of its own to announce.
            if heard.found_kept && !self.asks_for_the_rest(heard) {
                self.outbox.flush().await?;
            }
            let progress = tokio::select! {
                progress = self.answer(heard, begun?) => progress,
                never = self.show_life() => match never {},
            };
            let ending = match progress {
                Ok(Progress::Ended(ending)) => ending,
                Ok(Progress::Suspended) => return Ok(Outcome::Suspended),
                Err(TurnError::OverBudget(setting)) => {
                    Ending::completed(notices::over_budget(setting))
                }
                Err(error) => return Err(error),
            };
            self.outbox.post(&Letter::reply(origin, ending.reply, ending.attachments)).await?;
        }
        Ok(match self.outbox.flush().await? {
            Flushed::Done => Outcome::Done,
            Flushed::Later => Outcome::Later,
            Flushed::GaveUp => Outcome::Hopeless("its reply cannot be sent, and is kept".into()),
        })
    }

    /// `begun` is the message's turn, if an earlier attempt came as far as one.
    async fn answer(
        &self,
        heard: Heard,
        begun: Option<TurnRequest>,
    ) -> Result<Progress, TurnError> {
        let (app, message) = (self.app, self.message);
        if !self.channel.admits(message) {
            tracing::warn!(message.channel, message.chat, message.sender, "not on an allow-list");
            return said(notices::not_allowed(message));
        }
        if let Some(request) = begun {
            return app.answer_queued(&Inbound::resumed(request), self.deadline).await;
        }
        if heard.attempts > MOST_ATTEMPTS {
            tracing::error!("a message failed {MOST_ATTEMPTS} times, and is given up");
            app.0.queue.dead_letter(&message.queued()).await?;
            return said(notices::GIVEN_UP);
        }
        match &message.content {
            Content::Unsupported(kind) => said(notices::unsupported(kind)),
            Content::TooLong => said(notices::too_long()),
            Content::Said { .. } if self.asks_for_the_rest(heard) => said(""),
            Content::Said { text, media } => self.converse(text, media).await,
        }
    }

    fn asks_for_the_rest(&self, heard: Heard) -> bool {
        let Content::Said { text, media } = &self.message.content else { return false };
        media.is_empty() && self.outbox.asks_for_the_rest(heard, text)
    }

    async fn converse(&self, text: &str, media: &[Media]) -> Result<Progress, TurnError> {
        let fetched = media::fetch(self, media).await?;
        let text = match (text.trim(), fetched.files.is_empty()) {
            ("", true) if fetched.notes.is_empty() => return said(notices::GREETING),
            ("", true) => return said(fetched.notes.trim()),
            (text, _) => text,
        };
        let (owner, cause) = (self.owner.clone(), Some(&*self.message.origin.id));
        let text = format!("{text}{}", fetched.notes);
        let Ok(inbound) =
            Inbound::with_files(owner, TurnRequest::MAIN_CONVERSATION, text, cause, fetched.files)
        else {
            return said(notices::too_long());
        };
        if inbound.asks_who_i_am() {
            return said(notices::identity(self.message, self.owner));
        }
        self.app.answer_queued(&inbound, self.deadline).await
    }

    async fn show_life(&self) -> Infallible {
        tokio::time::sleep(SLOW_AFTER).await;
        if let Err(error) = self.channel.show_life(self.owner, &self.message.origin).await {
            tracing::debug!(%error, "cannot show a sign of life");
        }
        std::future::pending().await
    }
}

/// For a message whose sender will hear nothing, and which no outbox counts.
fn unanswerable(why: String) -> Result<Outcome, TurnError> {
    Metric::UndeliveredReplies.record(1);
    Ok(Outcome::Hopeless(why))
}

/// A reply that takes no turn.
fn said(text: impl Into<String>) -> Result<Progress, TurnError> {
    Ok(Progress::Ended(Ending::completed(text)))
}
