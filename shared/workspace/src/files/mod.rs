//! Reading, writing and searching files.

mod change;
mod diff;
mod edit;
mod encoding;
mod glob;
mod grep;
mod list;
mod page;
mod read;
#[cfg(test)]
mod tests;
mod write;

use xclaw_agent::Skill;

use crate::Workspace;

pub(crate) fn skill(workspace: &Workspace) -> Skill {
    Skill::new("workspace")
        .with_prompt(include_str!("../../prompts/workspace.md"))
        .with(read::ReadFile(workspace.clone()))
        .with(write::WriteFile(change::Writer::new(workspace)))
        .with(edit::Edit(change::Writer::new(workspace)))
        .with(list::ListFiles(workspace.clone()))
        .with(grep::Grep(workspace.clone()))
        .with(glob::Glob(workspace.clone()))
        .with(diff::GenerateDiff(workspace.clone()))
}
