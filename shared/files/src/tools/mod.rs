//! `read_file`, `write_file` and `list_files`.

mod list;
mod read;
mod space;
mod write;

use xclaw_agent::{Skill, ToolError};
use xclaw_core::repo::space::FilePath;

/// The three tools, in the skill that the Python XClaw has them in.
pub fn skill() -> Skill {
    Skill::new("system").with(read::ReadFile).with(write::WriteFile).with(list::ListFiles)
}

fn guarded(path: &str) -> Result<FilePath, ToolError> {
    FilePath::parse(path).map_err(|why| ToolError::new(format!("不能使用这个路径：{why}。")))
}
