//! A message from any channel, on its way to a quick command or the agent.

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tracing::{Instrument, Span};
use xclaw_agent::{ContextSize, Event, Input, Progress, TurnError, TurnId, TurnRequest, Watch};
use xclaw_core::db::DbError;
use xclaw_core::limits::MESSAGE_BYTES;
use xclaw_core::repo::files::Attachment;
use xclaw_core::{OwnerId, trace};

use crate::App;
use crate::quick::{self, Command};

/// Stands in for the words of a message that has none.
const FILES_ONLY: &str = "请看附件。";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadMessage {
    #[error("the message is empty")]
    Empty,
    #[error("the message is {0} bytes long, and the limit is {limit} KiB", limit = MESSAGE_BYTES >> 10)]
    TooLong(usize),
}

/// A message that is within the limits.
#[derive(Clone, Debug)]
pub struct Inbound {
    pub(crate) request: TurnRequest,
    command: Option<Command>,
}

impl Inbound {
    /// Messages of one owner with the same `cause` are one turn.
    pub fn new(
        owner: OwnerId,
        conversation: &str,
        text: String,
        cause: Option<&str>,
    ) -> Result<Self, BadMessage> {
        if text.len() > MESSAGE_BYTES {
            return Err(BadMessage::TooLong(text.len()));
        }
        if text.trim().is_empty() {
            return Err(BadMessage::Empty);
        }
        let id =
            cause.map_or_else(|| TurnId::random(&owner), |cause| TurnId::caused_by(&owner, cause));
        // These two take their place among the conversation's turns. The other commands do not wait.
        let in_turn =
            quick::is_reset(&text).then_some(Input::Reset).or_else(|| quick::ask::input(&text));
        let (command, input) = match in_turn {
            Some(input) => (None, input),
            None => {
                let command = Command::parse(&text);
                let stored = command.as_ref().and_then(Command::for_the_record).unwrap_or(text);
                (command, Input::Message(stored))
            }
        };
        Ok(Self { request: TurnRequest::new(id, owner, conversation, input), command })
    }

    /// The same with files of the owner's, which need no words.
    pub fn with_files(
        owner: OwnerId,
        conversation: &str,
        text: String,
        cause: Option<&str>,
        files: Vec<Attachment>,
    ) -> Result<Self, BadMessage> {
        let is_wordless = text.trim().is_empty() && !files.is_empty();
        let text = if is_wordless { FILES_ONLY.into() } else { text };
        let mut inbound = Self::new(owner, conversation, text, cause)?;
        inbound.request.attachments = files;
        Ok(inbound)
    }

    /// Asks for the conversation's context to be summarised now.
    pub fn compaction(owner: OwnerId, conversation: &str) -> Self {
        Self::resumed(TurnRequest::new(TurnId::random(&owner), owner, conversation, Input::Compact))
    }

    /// Whether it is a quick command, and so not for the model to read.
    pub fn is_command(&self) -> bool {
        self.command.is_some() || !matches!(self.request.input, Input::Message(_))
    }

    /// A message whose turn has been taken on before.
    pub(crate) fn resumed(request: TurnRequest) -> Self {
        Self { request, command: None }
    }

    /// Marks the log lines about it.
    pub(crate) fn span(&self) -> Span {
        trace::current_or(&self.request.id)
    }

    pub(crate) fn asks_who_i_am(&self) -> bool {
        self.command == Some(Command::WhoAmI)
    }

    pub(crate) fn is_stop(&self) -> bool {
        self.command == Some(Command::Stop)
    }
}

/// Where a turn that someone waits for runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Here,
    Worker,
}

impl App {
    /// Answers a message in this process. A turn that is suspended is left in the queue.
    pub async fn chat(
        &self,
        inbound: Inbound,
        events: Option<UnboundedSender<Event>>,
    ) -> Result<Progress, TurnError> {
        self.converse(inbound, Place::Here, events, Watch::default()).await
    }

    /// Makes any other process that finds the turn unfinished end it, rather than go on with it.
    pub fn confine(&self, inbound: &mut Inbound) {
        self.0.engine.confine(&mut inbound.request);
    }

    pub async fn context_size(
        &self,
        owner: &OwnerId,
        conversation: &str,
    ) -> Result<ContextSize, DbError> {
        self.0.engine.context_size(owner, conversation).await
    }

    /// Stops the turn of `inbound`, if it is queued or running.
    pub async fn cancel(&self, inbound: &Inbound) -> Result<bool, DbError> {
        self.0.engine.cancel(inbound.request.owner.principal(), &inbound.request.id).await
    }

    pub(crate) async fn converse(
        &self,
        inbound: Inbound,
        place: Place,
        events: Option<UnboundedSender<Event>>,
        watch: Watch,
    ) -> Result<Progress, TurnError> {
        let (app, span) = (self.clone(), inbound.span());
        let turn = async move {
            let (engine, request) = (&app.0.engine, &inbound.request);
            if let Some(command) = app.command(&inbound) {
                let ending = engine.answer(request, command.run(&app, request)).await?;
                if let Some(events) = events {
                    let files = ending.attachments.iter().cloned().map(Event::Attachment);
                    files
                        .chain([Event::Text { text: ending.reply.clone() }])
                        .for_each(|event| drop(events.send(event)));
                }
                return Ok(Progress::Ended(ending));
            }
            let watch = watch.events(events);
            if place == Place::Worker {
                engine.submit(request).await?;
                return engine.wait(request, watch).await;
            }
            match engine.run(request, watch).await {
                Ok(Progress::Suspended) => {}
                // The turn may have begun, and then it will be finished: better say so than invite a resend.
                Err(TurnError::Db(error)) => {
                    tracing::error!(%error, "a turn was cut off by the store")
                }
                settled => return settled,
            }
            engine.submit(request).await.map(|()| Progress::Suspended)
        };
        match self.0.turns.spawn(turn.instrument(span)).await {
            Ok(outcome) => outcome,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The runtime is going down, and the turn with it.
            Err(_) => Ok(Progress::Suspended),
        }
    }

    /// Answers a message that stays in the queue until it has been, and so needs no job of its own.
    pub(crate) async fn answer_queued(
        &self,
        inbound: &Inbound,
        deadline: Option<Instant>,
    ) -> Result<Progress, TurnError> {
        let (engine, request) = (&self.0.engine, &inbound.request);
        match self.command(inbound) {
            Some(command) => {
                engine.answer(request, command.run(self, request)).await.map(Progress::Ended)
            }
            None => engine.run(request, Watch::default().until(deadline)).await,
        }
    }

    /// Takes a message on for an answer later.
    pub(crate) async fn submit(&self, inbound: Inbound) -> Result<(), TurnError> {
        match self.command(&inbound) {
            Some(_) => self.chat(inbound, None).await.map(drop),
            None => self.0.engine.submit(&inbound.request).await,
        }
    }

    fn command(&self, inbound: &Inbound) -> Option<Command> {
        if let Input::Command { tool, .. } = &inbound.request.input
            && !self.registry().contains(tool)
        {
            return Some(Command::Ask);
        }
        let needs_model = inbound.request.input != Input::Reset;
        let no_model = needs_model && !self.settings().model.is_configured();
        inbound.command.clone().or(no_model.then_some(Command::ExplainSetup))
    }
}
