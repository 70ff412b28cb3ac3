//! Understanding a code base.

mod analyze;
mod definitions;
mod dependencies;
mod diagram;
mod graph;
mod imports;
mod onboarding;
mod resolve;
mod rules;
mod scan;
mod search;
mod structure;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use xclaw_agent::{Effect, Output, Skill, Tool, ToolContext, ToolError};

use crate::Workspace;

/// Each of these tools only reads, off the async threads, and returns the repository's text.
macro_rules! reader {
    ($tool:ident, $name:literal, $module:ident, listed: $listed:literal) => {
        struct $tool(Workspace);

        #[async_trait]
        impl Tool for $tool {
            type Args = $module::Args;
            const NAME: &'static str = $name;
            const EFFECT: Effect = Effect::ReadOnly;
            const LISTED: bool = $listed;
            const UNTRUSTED: bool = true;

            async fn run(&self, args: Self::Args, _: &ToolContext) -> Result<Output, ToolError> {
                self.0.blocking(move |workspace| $module::run(workspace, &args)).await
            }
        }
    };
}

reader!(Structure, "repo_structure", structure, listed: true);
reader!(Search, "code_search", search, listed: false);
reader!(Analyze, "code_analyze", analyze, listed: false);
reader!(Dependencies, "dep_graph", dependencies, listed: false);
reader!(Diagram, "mermaid_diagram", diagram, listed: false);
reader!(Scan, "static_scan", scan, listed: false);

pub(crate) fn add_to(skill: Skill, workspace: &Workspace) -> Skill {
    onboarding::add_to(skill)
        .with(Structure(workspace.clone()))
        .with(Search(workspace.clone()))
        .with(Analyze(workspace.clone()))
        .with(Dependencies(workspace.clone()))
        .with(Diagram(workspace.clone()))
        .with(Scan(workspace.clone()))
}
