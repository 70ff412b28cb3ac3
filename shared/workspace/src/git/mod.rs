//! History, bisecting and running tests.

mod bisect;
mod clone;
mod history;
mod repository;
mod test_runner;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use xclaw_agent::{Ruling, Skill};
use xclaw_core::text;
use xclaw_process::Finished;

use crate::Workspace;

pub(crate) fn add_to(skill: Skill, workspace: &Workspace) -> Skill {
    skill
        .with(test_runner::TestRunner(workspace.clone()))
        .with(clone::Clone(workspace.clone()))
        .with(history::Blame(workspace.clone()))
        .with(history::ShowCommit(workspace.clone()))
        .with(bisect::Start(workspace.clone()))
        .with(bisect::Step(workspace.clone()))
        .with(bisect::Reset(workspace.clone()))
}

/// Asks with `question`, unless the shell would deny one of `commands`.
async fn confirm(workspace: &Workspace, commands: &[&str], question: String) -> Ruling {
    for command in commands {
        if let Ruling::Deny(why) = workspace.shell().judge(command).await {
            return Ruling::Deny(why);
        }
    }
    Ruling::Confirm(match workspace.shell().unconfined().await {
        Some(why) => format!("{question}\n没有沙箱（{why}），命令会直接在本机运行。"),
        None => question,
    })
}

/// `command`, made to run in `folder` of the workspace.
fn within(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        folder => format!("cd {} || exit 127\n{command}", quoted(&format!("./{folder}"))),
    }
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The end of what a command wrote, where test tools put their verdict.
fn last_words(finished: &Finished, chars: usize) -> String {
    let streams = [&finished.stdout, &finished.stderr].map(|stream| {
        let all = String::from_utf8_lossy(&stream.bytes);
        match text::split_at_char(all.trim(), all.trim().chars().count().saturating_sub(chars)) {
            ("", whole) => whole.to_owned(),
            (_, end) => format!("（前面的输出已省略）\n{end}"),
        }
    });
    streams.join("\n").trim().to_owned()
}
