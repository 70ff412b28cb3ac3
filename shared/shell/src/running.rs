//! Running a command that has been judged, in the sandbox where there is one.

use std::time::Duration;

use xclaw_agent::ToolError;
use xclaw_process::{Finished, Limits, Sandbox};

use crate::Shell;
use crate::judge::Verdict;
use crate::shielding::Shields;

const OUTPUT_BYTES: usize = 256 * 1024;

impl Shell {
    /// Why commands run without a sandbox, if they do.
    pub async fn unconfined(&self) -> Option<String> {
        Sandbox::around(&self.root).await.err().map(String::from)
    }

    /// Runs `command` in the root, once it has been judged. Of long output, the start and the end are kept.
    pub async fn run(&self, command: &str, time: Duration) -> Result<Finished, ToolError> {
        // Even `git status` runs what a repository's config names, so what runs unasked cannot write.
        let reads_only = matches!(self.verdict(command).await, Verdict::Harmless { .. });
        if let Some(words) = self.strict_argv(command) {
            return self.run_argv(&words.map_err(ToolError::new)?, reads_only, time).await;
        }
        let shell = if xclaw_process::find("bash").is_some() { "bash" } else { "sh" };
        self.run_argv(&[shell, "-c", command].map(String::from), reads_only, time).await
    }

    /// The same for a program and its arguments, with no shell.
    pub(crate) async fn run_argv(
        &self,
        words: &[String],
        reads_only: bool,
        time: Duration,
    ) -> Result<Finished, ToolError> {
        let failed = |why: std::io::Error| ToolError::new(format!("命令无法启动：{why}"));
        let (program, arguments) = words.split_first().ok_or(ToolError::new("命令是空的。"))?;
        let (mut command, _shields) = match Sandbox::around(&self.root).await {
            Ok(mut sandbox) => {
                if reads_only {
                    sandbox.read(&self.root);
                }
                let (shell, program) = (self.clone(), program.clone());
                let prepared = tokio::task::spawn_blocking(move || {
                    let shields = Shields::raise(sandbox.hide(&shell.data_dir), &shell.root)?;
                    Ok((sandbox.command(program), Some(shields)))
                });
                prepared
                    .await
                    .unwrap_or_else(|why| Err(std::io::Error::other(why)))
                    .map_err(failed)?
            }
            Err(_) => (xclaw_process::command(program), None),
        };
        command.args(arguments).current_dir(&self.root);
        let limits = Limits { time, output_bytes: OUTPUT_BYTES };
        xclaw_process::run_keeping_ends(&mut command, limits).await.map_err(failed)
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
