//! What a tool is told about its call.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use xclaw_core::db::{Db, DbError};
use xclaw_core::repo::links;
use xclaw_core::{OwnerId, id};

use super::{Purse, Registry};
use crate::plan::Plan;
use crate::turn::{Input, TurnRequest};
use crate::{Event, StepState};

/// Whom a tool acts for. Tools never take an owner as an argument.
#[derive(Clone)]
#[non_exhaustive]
pub struct ToolContext {
    /// Whose holdings, watchlist and memory are meant.
    pub owner: OwnerId,
    /// Whose conversation, files and rights these are. It differs from `owner` after `/link`.
    pub speaker: OwnerId,
    /// The speaker's conversation that the call is made in. Outside any turn it is the main one.
    pub conversation: String,
    pub initiator: Initiator,
    /// For reading. Writes are returned in the [`Output`].
    pub db: Db,
    /// A hash that stands for this call, and is the same when a crash makes it run again.
    pub call: String,
    pub(crate) purse: Purse,
    pub(crate) listener: Option<UnboundedSender<Event>>,
    /// The turn's plan. Outside any turn there is none.
    pub(crate) plan: Option<Plan>,
    /// The tools that a sub-agent gets.
    pub(crate) readers: Option<Arc<Registry>>,
}

/// Who decided on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initiator {
    /// Through a quick command, the command line or the API.
    Person,
    /// In answer to a person. It may have been talked into it by something that it read.
    Model,
    /// The model, in a turn that a schedule started. Nobody is there.
    Schedule,
}

impl ToolContext {
    pub fn new(owner: OwnerId, db: Db) -> Self {
        let conversation = TurnRequest::MAIN_CONVERSATION.into();
        Self {
            speaker: owner.clone(),
            owner,
            conversation,
            initiator: Initiator::Person,
            db,
            call: format!("{:016x}{:016x}", id::unique(), id::unique()),
            purse: Purse::default(),
            listener: None,
            plan: None,
            readers: None,
        }
    }

    /// The context of `speaker`, who may have joined another owner.
    pub async fn of(speaker: OwnerId, db: Db) -> Result<Self, DbError> {
        Ok(Self { owner: links::home(&db, &speaker).await?, ..Self::new(speaker, db) })
    }

    /// The context of calls that are made for `request`.
    pub async fn of_turn(request: &TurnRequest, db: Db) -> Result<Self, DbError> {
        Ok(Self {
            conversation: request.conversation.clone(),
            initiator: match request.input {
                Input::Scheduled { .. } => Initiator::Schedule,
                Input::Command { .. } => Initiator::Person,
                _ => Initiator::Model,
            },
            call: id::digest(&[&request.id.to_string()]),
            ..Self::of(request.owner.clone(), db).await?
        })
    }

    /// Sends what [`Self::report`] is told to `listener`.
    pub fn heard_by(self, listener: Option<UnboundedSender<Event>>) -> Self {
        Self { listener, ..self }
    }

    /// For a call to one of `registry`'s tools.
    pub(crate) fn among(self, registry: &Registry) -> Self {
        Self { readers: Some(registry.readers()), ..self }
    }

    /// Tells whoever is watching how a part of the work is getting on.
    pub fn report(&self, step: &str, state: StepState) {
        if let Some(listener) = &self.listener {
            let _ = listener.send(Event::Progress { step: step.to_owned(), state });
        }
    }

    /// The context of one part of this call's work, which `name` tells from the others.
    pub fn part(&self, name: &str) -> Self {
        Self { call: id::digest(&[&self.call, name]), ..self.clone() }
    }
}
