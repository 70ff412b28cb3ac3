//! `read_file`, `write_file` and `list_files`.

mod list;
mod read;
mod write;

use xclaw_agent::{Skill, ToolError};
use xclaw_core::repo::space::FilePath;

use crate::Place;

/// The three tools on `place`, in the skill that the Python XClaw has them in.
pub fn skill(place: impl Place) -> Skill {
    Skill::new("system")
        .with(read::ReadFile(place.clone()))
        .with(write::WriteFile(place.clone()))
        .with(list::ListFiles(place))
}

fn guarded(path: &str) -> Result<FilePath, ToolError> {
    FilePath::parse(path).map_err(|why| ToolError::new(format!("不能使用这个路径：{why}。")))
}
