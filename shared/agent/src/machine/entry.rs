//! What a journal is made of.

use serde::{Deserialize, Serialize};
use xclaw_core::repo::usage::Usage;
use xclaw_llm::Reply;

use super::Sight;
use crate::plan::Plan;
use crate::tool::ToolOutcome;

/// Something that happened in a turn. The journal is a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Entry {
    /// `binding` names everything that the reply's signed reasoning depends on.
    Replied { reply: Reply, binding: String },
    /// A tool with outside effects is about to run. `call` is its place in the last reply.
    Began { call: usize },
    Returned {
        call: usize,
        outcome: ToolOutcome,
        /// The plan, if the call changed it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        plan: Option<Plan>,
    },
    /// A step of the plan that stayed stuck was marked as blocked.
    Blocked { plan: Plan },
    /// Earlier turns were summarised, at this cost.
    Compacted { usage: Usage },
    /// The images that came with the message were read.
    Looked { sight: Sight },
    /// The provider refused a request with images, so the turn goes on without any.
    Blinded,
    /// This turn's tool results were shortened after an overflow.
    Clipped,
    /// The provider refused earlier signed reasoning, so it was dropped.
    Unsigned,
    /// The answer was not what an errand needs, and the model is told why.
    Corrected { note: String },
    /// The errands of this turn's tools have spent these.
    Delegated { tokens: u64 },
}

impl Entry {
    pub(crate) fn returned(call: usize, outcome: ToolOutcome) -> Self {
        Self::Returned { call, outcome, plan: None }
    }
}
