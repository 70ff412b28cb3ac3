//! Reading, writing and searching files.

use xclaw_agent::Skill;

use crate::Workspace;

pub(crate) fn skill(_: &Workspace) -> Skill {
    Skill::new("workspace")
}
