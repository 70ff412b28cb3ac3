//! What is shipped beside the binary: the package, the image, and the files for nginx.

mod image;
mod nginx;
mod package;
mod proxy;
mod relay;

use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::{Child, Command};
use xclaw_testkit::product::finish;

const BINARY: &str = env!("CARGO_BIN_EXE_xclaw");

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().canonicalize().unwrap()
}

fn shipped(file: &str) -> String {
    std::fs::read_to_string(checkout().join(file)).unwrap()
}

fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.kill_on_drop(true).spawn().unwrap()
}

/// The output of a command that must succeed.
async fn output(command: &mut Command) -> String {
    let finished = finish(spawn(command)).await;
    assert!(finished.ok, "{finished:?}");
    finished.stdout
}
