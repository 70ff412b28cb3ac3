//! A turn's record: what was asked, and how far it has come.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xclaw_core::db::Record;
use xclaw_memory::Recollection;

use super::{Ending, Input, TurnRequest};
use crate::notices;
use crate::plan::Plan;

/// How long a turn can be polled, resumed or recognised as a duplicate.
const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TurnRecord {
    pub request: TurnRequest,
    pub created_at: Timestamp,
    /// Orders one process's turns where its clock is too coarse to.
    pub arrival: u64,
    pub state: State,
    /// Fixed at the first attempt, so that a resumed turn tells the model the same. Gone once it ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recollection: Option<Recollection>,
    /// The notes that come before its message, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The plan that it starts with, likewise.
    #[serde(default, skip_serializing_if = "Plan::is_empty")]
    pub plan: Plan,
    /// The instructions of the skills that its message triggered, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guidance: Vec<String>,
}

impl Record for TurnRecord {}

impl TurnRecord {
    pub(crate) fn new(request: &TurnRequest, now: Timestamp) -> Self {
        static ARRIVALS: AtomicU64 = AtomicU64::new(0);
        let arrival = ARRIVALS.fetch_add(1, Ordering::Relaxed);
        Self {
            request: request.clone(),
            created_at: now,
            arrival,
            state: State::Queued,
            recollection: None,
            notes: Vec::new(),
            plan: Plan::default(),
            guidance: Vec::new(),
        }
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        match &self.state {
            State::Queued | State::Running(_) => None,
            State::Ended(ending) => Some(ending.clone()),
            State::Erased => Some(Ending::cancelled(notices::DELETED)),
        }
    }

    /// Whether `request` is the one that this turn was made for, as far as can still be told.
    pub(crate) fn is_of(&self, request: &TurnRequest) -> bool {
        matches!(self.state, State::Erased) || self.request == *request
    }

    /// Forgets what was said. The record stays, so that a late duplicate does not run again.
    pub(crate) fn erase(&mut self) {
        self.request.input = Input::Message(String::new());
        self.request.attachments.clear();
        self.notes.clear();
        self.plan = Plan::default();
        self.guidance.clear();
        self.recollection = None;
        self.state = State::Erased;
    }

    /// Also forgets whose turn it was, but for the caller, which its key needs.
    pub(crate) fn disown(&mut self) {
        self.erase();
        self.request.conversation.clear();
        if let Ok(nobody) = self.request.owner.principal().owner("") {
            self.request.owner = nobody;
        }
    }

    /// All that is stored of a turn expires at once, so a journal never loses its start.
    pub(super) fn expires(&self) -> Timestamp {
        self.created_at.checked_add(KEPT).unwrap_or(Timestamp::MAX)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    /// It has a place in its conversation's line.
    Queued,
    Running(Attempt),
    Ended(Ending),
    /// Its conversation was deleted.
    Erased,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// The id of the user's message in the conversation.
    pub place: u64,
    /// Fixed at the first attempt, so that the journal replays to the same decisions.
    pub token_allowance: u64,
    /// The journal's length when this attempt began.
    pub steps: usize,
    /// Attempts that began at that length, this one included.
    pub count: u32,
}
