//! A server that is a program on this machine.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use xclaw_process::Group;

use crate::settings::Program;

const LAST_BYTES: usize = 600;
/// A process that left its group may keep the stream open.
const LINGER: Duration = Duration::from_millis(500);

type Slot = Mutex<Option<Group>>;

/// Starts programs, and can end them from outside the tasks that hold them, which do not get to
/// run when the process exits.
#[derive(Default)]
pub(super) struct Launcher(Mutex<Launched>);

#[derive(Default)]
struct Launched {
    groups: Vec<Weak<Slot>>,
    closed: bool,
}

/// Dropping it ends the program.
pub(super) struct Child {
    group: Arc<Slot>,
    errors: JoinHandle<Vec<u8>>,
}

impl Launcher {
    pub(super) fn launch(
        &self,
        program: &Program,
    ) -> Result<(Child, ChildStdout, ChildStdin), String> {
        let mut launched = lock(&self.0);
        if launched.closed {
            return Err("XClaw is stopping".into());
        }
        let mut command = xclaw_process::command(&program.command);
        command.args(&program.args).envs(&program.env);
        if let Some(folder) = &program.cwd {
            command.current_dir(folder);
        }
        let mut group = Group::spawn(&mut command)
            .map_err(|error| format!("cannot start `{}`: {error}", program.command))?;
        let child = &mut group.child;
        let pipes = child.stdout.take().zip(child.stdin.take()).zip(child.stderr.take());
        let ((output, input), errors) = pipes.ok_or("the program has no standard streams")?;
        let group = Arc::new(Mutex::new(Some(group)));
        launched.groups.retain(|earlier| earlier.strong_count() > 0);
        launched.groups.push(Arc::downgrade(&group));
        Ok((Child { group, errors: tokio::spawn(tail(errors)) }, output, input))
    }

    pub(super) fn close(&self) {
        let mut launched = lock(&self.0);
        launched.closed = true;
        for group in launched.groups.iter().filter_map(Weak::upgrade) {
            lock(&group).take();
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.0).closed
    }
}

impl Child {
    /// Ends it, and gives the last of its standard error.
    pub(super) async fn last_words(self) -> Option<String> {
        drop(self.group);
        let bytes = tokio::time::timeout(LINGER, self.errors).await.ok()?.ok()?;
        Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|words| !words.is_empty())
    }
}

/// Reads to the end, or a talkative program would block.
async fn tail(mut errors: ChildStderr) -> Vec<u8> {
    let (mut kept, mut chunk) = (Vec::new(), vec![0; 4096]);
    while let Ok(read @ 1..) = errors.read(&mut chunk).await {
        kept.extend_from_slice(&chunk[..read]);
        let excess = kept.len().saturating_sub(LAST_BYTES);
        // The cut is between words, as the redactor would not know half of a key.
        if excess > 0
            && let Some(gap) = kept[excess..].iter().position(u8::is_ascii_whitespace)
        {
            kept.drain(..excess + gap);
        } else if excess > chunk.len() {
            kept.clear();
        }
    }
    kept
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
