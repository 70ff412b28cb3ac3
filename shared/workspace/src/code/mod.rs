//! Understanding a code base.

use xclaw_agent::Skill;

use crate::Workspace;

pub(crate) fn add_to(skill: Skill, _: &Workspace) -> Skill {
    skill
}
