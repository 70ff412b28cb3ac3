//! Errands: the same loop with a prompt and tools of its own, run from inside a tool. An errand has
//! a journal and no conversation, and its tools only read.

mod run;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::tz::TimeZone;
use tokio::time::Instant;
use xclaw_core::OwnerId;
use xclaw_core::db::DbError;
use xclaw_core::ports::Key;
use xclaw_core::repo::usage::Usage;
use xclaw_core::settings::AgentSettings;
use xclaw_llm::{Model, ModelError};

use crate::allowance::Allowance;
use crate::{Registry, ToolContext};

pub struct Errand<'a> {
    /// Its steps are stored for a week under this partition and prefix. Running an errand with the
    /// same journal again goes on from them, so whatever it is asked must go into the name.
    pub journal: Key,
    pub system: &'a str,
    pub question: String,
    pub tools: &'a Registry,
    /// Model replies that may call tools.
    pub rounds: u32,
    /// Says what is wrong with an answer. The model gets one chance to mend it.
    pub check: &'a (dyn Fn(&str) -> Result<(), String> + Sync),
    pub leave: Reserve,
}

impl Errand<'_> {
    /// The partition for journals that hold something of `owner`'s. It is deleted with them, and not exported.
    pub fn private_partition(owner: &OwnerId) -> String {
        format!("errands#{}", owner.key())
    }
}

/// What an errand must leave of its crew's time and tokens, for those that follow it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reserve {
    pub time: Duration,
    pub tokens: u64,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub text: String,
    /// What its tools gave it.
    pub findings: Vec<String>,
}

/// Why an errand has no answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Unfinished {
    OutOfTime,
    OutOfTokens,
    Model(ModelError),
    /// Its second answer, and what the check said of it.
    Malformed {
        answer: Answer,
        why: String,
    },
    /// It ran out of steps, declined or said nothing. This says which, with its last findings.
    GaveUp(String),
}

/// What errands are run with.
#[derive(Clone)]
pub struct Agency {
    pub model: Arc<dyn Model>,
    pub settings: AgentSettings,
    /// For the day that budgets count in.
    pub timezone: TimeZone,
    /// How many of one step's tool calls run at once.
    pub parallel_tools: usize,
}

/// The errands of one tool call, which share its time and its tokens and may run side by side.
pub struct Crew<'a> {
    agency: &'a Agency,
    context: &'a ToolContext,
    until: Instant,
    tokens: u64,
    usage: Mutex<Usage>,
    /// What the model calls under way are expected to cost.
    pledged: AtomicU64,
}

impl Agency {
    /// The crew has at most `time` and `tokens`, and no more than its turn and its owner have left.
    pub async fn crew<'a>(
        &'a self,
        context: &'a ToolContext,
        time: Duration,
        tokens: u64,
    ) -> Result<Crew<'a>, DbError> {
        let allowance =
            Allowance::read(&context.db, &self.settings, &self.timezone, &context.speaker);
        let (tokens, until) =
            context.purse.narrow(allowance.await?.tokens.min(tokens), Instant::now() + time);
        Ok(Crew {
            agency: self,
            context,
            until,
            tokens,
            usage: Mutex::default(),
            pledged: AtomicU64::new(0),
        })
    }
}

struct Pledge<'a> {
    of: &'a AtomicU64,
    tokens: u64,
}

impl Drop for Pledge<'_> {
    fn drop(&mut self) {
        self.of.fetch_sub(self.tokens, Ordering::Relaxed);
    }
}

impl Crew<'_> {
    /// What its errands have cost, in this attempt and in earlier ones.
    pub fn usage(&self) -> Usage {
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// When its time is up.
    pub fn until(&self) -> Instant {
        self.until
    }

    /// Sets `tokens` aside, so that errands side by side do not each spend the same remainder.
    fn pledge(&self, tokens: u64, leave: u64) -> Option<Pledge<'_>> {
        let own = self.tokens.saturating_sub(self.usage().tokens());
        let spare = own.min(self.context.purse.left()).saturating_sub(leave);
        let pledged = self.pledged.fetch_add(tokens, Ordering::Relaxed) + tokens;
        Some(Pledge { of: &self.pledged, tokens }).filter(|_| pledged <= spare)
    }

    fn count(&self, cost: Usage) {
        let mut usage = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        usage.input_tokens += cost.input_tokens;
        usage.cached_tokens += cost.cached_tokens;
        usage.output_tokens += cost.output_tokens;
        usage.calls += cost.calls;
        self.context.purse.spend(cost.tokens());
    }
}
