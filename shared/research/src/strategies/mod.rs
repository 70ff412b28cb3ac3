//! Strategies: their files, the choice among them, and the weighing of their votes.

use std::sync::Arc;

use xclaw_core::db::DbError;

use crate::Research;
use crate::call::{Action, Vote};
use crate::dossier::Dossier;

/// The strategies to consult on one stock.
#[derive(Default)]
pub(crate) struct Selection {
    /// The market's regime, in Chinese.
    pub regime: String,
    pub briefs: Vec<Brief>,
    /// A line for each file that could not be read, and each unknown name.
    pub problems: Vec<String>,
}

/// What one strategy's analyst is given.
pub(crate) struct Brief {
    pub name: String,
    pub display_name: String,
    pub instructions: String,
    /// The names of the dossier's tools that it may call.
    pub tools: Vec<String>,
    /// What code has worked out for it, in Chinese.
    pub evidence: String,
}

pub(crate) struct Consensus {
    pub action: Action,
    /// In Chinese: the result, and each vote with its weight and where that comes from.
    pub text: String,
}

impl Research {
    pub(crate) async fn select_strategies(&self, _dossier: &Arc<Dossier>) -> Selection {
        Selection::default()
    }

    /// `None` when there are no votes.
    pub(crate) async fn weigh(
        &self,
        _dossier: &Dossier,
        _votes: &[Vote],
    ) -> Result<Option<Consensus>, DbError> {
        Ok(None)
    }
}
