//! One run of the interpreter, and the line to it. `python/xclaw/_line.py` is the other end.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use xclaw_agent::ToolContext;
use xclaw_core::limits::REPLY_BYTES;
use xclaw_process::Group;

use super::owner;
use crate::SkillError;
use crate::scratch::Scratch;
use crate::settings::Host;

pub(super) const PACKAGE: [(&str, &str); 7] = [
    ("__init__.py", include_str!("../../python/xclaw/__init__.py")),
    ("_host.py", include_str!("../../python/xclaw/_host.py")),
    ("_line.py", include_str!("../../python/xclaw/_line.py")),
    ("_owner.py", include_str!("../../python/xclaw/_owner.py")),
    ("llm_types.py", include_str!("../../python/xclaw/llm_types.py")),
    ("skills.py", include_str!("../../python/xclaw/skills.py")),
    ("tools.py", include_str!("../../python/xclaw/tools.py")),
];
/// A script's folder comes first on the path, so this package beats an installed Python XClaw.
const LAUNCHER: &str = "from xclaw._host import main\nmain()\n";
const PRINTED_BYTES: usize = 1000;
/// How long the last words of a child that has ended are awaited.
const LINGER: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Files(#[from] SkillError),
    #[error("its file changed while it was being loaded")]
    Changed,
    #[error("Python could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("it did not finish within {0:?}")]
    OutOfTime(Duration),
    #[error("{0}")]
    Raised(String),
    #[error("its answer is larger than {} MiB", REPLY_BYTES >> 20)]
    TooLarge,
    #[error("Python ended without an answer; its last output was: {0:?}")]
    Ended(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Ask(Value),
    Done(Value),
    Failed(String),
}

pub(super) struct Run<'a> {
    pub interpreter: &'a Path,
    pub variables: Vec<(&'a str, &'a str)>,
    pub scratch: &'a Scratch,
    pub host: &'a Host,
    /// The folder of the skill's file, if that is not the copy.
    pub beside: Option<&'a Path>,
    pub time: Duration,
    /// Whose data the child may ask for.
    pub context: Option<&'a ToolContext>,
}

impl Run<'_> {
    pub(super) async fn finish<T: DeserializeOwned>(self, job: &Value) -> Result<T, Fault> {
        let package = tokio::task::spawn_blocking(unpack).await.map_err(io::Error::other)??;
        let readable: Vec<_> = self.beside.into_iter().chain([package.path()]).collect();
        let mut command =
            self.scratch.command(self.interpreter.as_os_str(), &readable, self.host).await;
        command.args(["-B", "-u", "-X", "utf8"]).arg(package.path().join("launch.py"));
        command.envs(self.variables.iter().copied());
        let mut group = Group::spawn(&mut command)?;
        let child = &mut group.child;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::from(io::ErrorKind::BrokenPipe).into());
        };
        let printed = tokio::spawn(last_printed(stderr));
        let answer = tokio::time::timeout(self.time, self.converse(job, stdin, stdout)).await;
        drop(group);
        let Some(answer) = answer.map_err(|_| Fault::OutOfTime(self.time))?? else {
            let printed = tokio::time::timeout(LINGER, printed).await;
            return Err(Fault::Ended(printed.ok().and_then(Result::ok).unwrap_or_default()));
        };
        serde_json::from_value(answer).map_err(|why| Fault::Raised(why.to_string()))
    }

    /// `None` means that the child hung up.
    async fn converse(
        &self,
        job: &Value,
        mut stdin: ChildStdin,
        stdout: ChildStdout,
    ) -> Result<Option<Value>, Fault> {
        let mut lines = BufReader::new(stdout);
        let mut unsent = Some(job.to_string());
        loop {
            if let Some(text) = unsent.take()
                && stdin.write_all((text + "\n").as_bytes()).await.is_err()
            {
                return Ok(None);
            }
            let mut line = Vec::new();
            match (&mut lines).take(REPLY_BYTES as u64).read_until(b'\n', &mut line).await? {
                0 => return Ok(None),
                REPLY_BYTES => return Err(Fault::TooLarge),
                _ => {}
            }
            match serde_json::from_slice(&line) {
                Ok(Message::Done(answer)) => return Ok(Some(answer)),
                Ok(Message::Failed(why)) => return Err(Fault::Raised(why)),
                Ok(Message::Ask(request)) => {
                    let reply = match owner::serve(request, self.context).await {
                        Ok(value) => json!({ "value": value }),
                        Err(error) => json!({ "error": error.text }),
                    };
                    unsent = Some(reply.to_string());
                }
                // A site hook can print before the package takes the stream over.
                Err(_) => {}
            }
        }
    }
}

fn unpack() -> io::Result<TempDir> {
    let root = TempDir::with_prefix("xclaw-python-")?;
    let package = root.path().join("xclaw");
    std::fs::create_dir(&package)?;
    for (name, source) in PACKAGE {
        std::fs::write(package.join(name), source)?;
    }
    std::fs::write(root.path().join("launch.py"), LAUNCHER)?;
    Ok(root)
}

/// Reads all that the child prints, or it would block.
async fn last_printed(mut stream: ChildStderr) -> String {
    let mut kept = Vec::with_capacity(16 * 1024);
    while let Ok(1..) = stream.read_buf(&mut kept).await {
        kept.drain(..kept.len().saturating_sub(PRINTED_BYTES));
    }
    String::from_utf8_lossy(&kept).trim().to_owned()
}
