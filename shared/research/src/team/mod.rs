//! The analysts at work on one stock, and the dashboard that comes of it.

use std::sync::Arc;

use serde_json::Value;
use xclaw_agent::{ToolContext, ToolError};
use xclaw_core::repo::usage::Usage;
use xclaw_core::settings::AnalysisMode;

use crate::Research;
use crate::call::Call;
use crate::dossier::Dossier;

pub(crate) struct Analysis {
    /// `None` when there is no basis for a rating.
    pub call: Option<Call>,
    /// The caller's last call on this stock before it.
    pub previous: Option<Call>,
    /// The verdict's reason, in one sentence of the model's.
    pub summary: String,
    /// The advice for someone who holds the stock, and for someone who does not.
    pub for_holders: String,
    pub for_others: String,
    pub missing: Vec<String>,
    pub usage: Usage,
    /// The whole dashboard, in Markdown, and for programs.
    pub text: String,
    pub data: Value,
}

impl Research {
    /// Run again with the same `context.call`, it repeats no finished analyst.
    pub(crate) async fn analyze(
        &self,
        _context: &ToolContext,
        _dossier: &Arc<Dossier>,
        _mode: AnalysisMode,
    ) -> Result<Analysis, ToolError> {
        Err(ToolError::new("placeholder"))
    }
}
